"""Training commands, one for each task."""
