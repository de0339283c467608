"""Questions about all plans: how many there are, which are best, and what they have in common."""
