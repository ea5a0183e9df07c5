"""The training loop and what it needs. It knows nothing of any one task."""
