"""The model folder, loading it, and exporting it."""
