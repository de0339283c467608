"""Facts about a task that hold before any search: mutexes, landmarks, symmetries."""
