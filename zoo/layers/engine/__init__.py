"""The recurrence and its gradient, written once on three primitives of each backend."""

from zoo.layers.engine.recurrence import primitives, recur, time_step

__all__ = ["primitives", "recur", "time_step"]
