"""Running functions of a model on the active backend: tracing, gradients and devices.

Importing this package loads no framework; calling its functions does.
"""

from zoo.runtime.startup import backend, gpu_advice, load_quietly, own_process, start

__all__ = ["backend", "gpu_advice", "load_quietly", "own_process", "start"]
