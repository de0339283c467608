"""The one meaning of a problem: the typed, lifted model, its plans, and their replay."""
