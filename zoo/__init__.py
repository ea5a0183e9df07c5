"""Recurrent networks for text, on Keras 3. Importing this package loads no framework."""

from typing import TYPE_CHECKING

from zoo.errors import InputError
from zoo.lazy import lazy_attributes

if TYPE_CHECKING:
    from zoo import cells, layers
    from zoo.serving.loading import load

__all__ = ["InputError", "cells", "layers", "load"]
__getattr__ = lazy_attributes(
    __name__, {"cells": "cells", "layers": "layers", "load": "serving.loading"}
)
