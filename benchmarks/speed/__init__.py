"""Everything that users call, timed beside its peers: python -m benchmarks.speed."""
