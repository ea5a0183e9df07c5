"""The recurrence and its gradient, written once on three primitives of each backend."""

from zoo.layers.engine.recurrence import Lookup, primitives, recur, time_step

__all__ = ["Lookup", "primitives", "recur", "time_step"]
