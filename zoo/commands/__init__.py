"""The commands of `python -m zoo`. Each has `add_flags(parser)` and `run(arguments)`."""
