"""What the benchmark's processes start with."""

from zoo import runtime

runtime.load_quietly()
