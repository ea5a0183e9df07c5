"""Readers for users' files, the default data, and batching."""
