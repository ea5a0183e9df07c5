"""Opening a model folder. It holds only data, and nothing in it is run."""

import json
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors

from zoo import runtime
from zoo.cells import registry
from zoo.data.files import own_file
from zoo.errors import InputError
from zoo.heads import PREDICTORS
from zoo.parsing import parse_json
from zoo.serving.folder import (
    CHECKSUMS,
    CONFIG,
    FORMAT,
    PRETRAINED,
    RUNS,
    SHIPPED,
    TOKENIZER,
    WEIGHTS,
    Config,
    Weights,
    checksums,
)
from zoo.text.tokenizer import Tokenizer, TokenizerConfig

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

_FIX = "copy the model folder again, or retrain it"


@dataclass(frozen=True)
class Stored:
    """The contents of a model folder, as they were saved. Reading them loads no framework."""

    folder: Path
    config: Config
    tokenizer: Tokenizer
    weights: Weights

    @classmethod
    def read(cls, model: str | os.PathLike[str]) -> "Stored":
        """`model` is what `load` takes."""
        config = read_config(folder := find(model))
        with _reading(folder / TOKENIZER) as path:
            tokenizer = Tokenizer(parse_json(TokenizerConfig, text := path.read_bytes()))
        with _reading(folder / WEIGHTS) as path, safetensors.safe_open(path, "np") as file:
            weights = {name: file.get_tensor(name) for name in sorted(file.keys())}
            for name, array in weights.items():
                if array.dtype not in (np.float32, np.float16) or not np.isfinite(array).all():
                    raise ValueError(f"{name} is not all finite float32 or float16")
            saved = dict(json.loads((file.metadata() or {})[CHECKSUMS]))
        for name, found in checksums((folder / CONFIG).read_bytes(), text, weights).items():
            if saved.get(name) != found:
                raise InputError(f"{folder / name} has changed since the model was saved; {_FIX}")
        return cls(folder, config, tokenizer, weights)

    def build(self) -> "Predictor":
        """The model, once the shapes that it would have are found to be the stored ones."""
        if "keras" not in sys.modules:
            runtime.load_quietly()
        kind = pkgutil.resolve_name(PREDICTORS[self.config.task])
        with _reading(self.folder / CONFIG):
            head = parse_json(kind.head_type, json.dumps(self.config.head))
            build = partial(kind, self.tokenizer, self.config.encoder, head)
            expected = {name: tuple(w.shape) for name, w in outline(build).named_weights().items()}
        with _reading(self.folder / WEIGHTS):
            shapes = {name: array.shape for name, array in self.weights.items()}
            for name in sorted(expected.keys() | shapes.keys()):
                if (found := shapes.get(name)) != (wanted := expected.get(name)):
                    raise ValueError(f"{name} is {found} where the other files imply {wanted}")
        predictor: Predictor = build()
        for name, weight in predictor.named_weights().items():
            weight.assign(self.weights[name].astype(np.float32, copy=False))
        return predictor


def load(model: str | os.PathLike[str]) -> "Predictor":
    """`model` is a folder, a pretrained name, or a name in ./saved_models."""
    return Stored.read(model).build()


def find(model: str | os.PathLike[str]) -> Path:
    """The folder that a MODEL argument means."""
    for folder in (Path(model), (SHIPPED if str(model) in PRETRAINED else RUNS) / model):
        if os.path.lexists(folder / CONFIG):
            return folder
    raise InputError(
        f"no model at {model}; give the folder that a run printed, or a name from `rnn-zoo list`"
    )


def read_config(folder: Path) -> Config:
    """The checked config. This loads no framework."""
    with _reading(folder / CONFIG) as path:
        raw = json.loads(text := path.read_bytes())
        is_newer = raw["format"] > FORMAT or raw["task"] not in PREDICTORS
        cell = None if is_newer else str(raw["encoder"]["cell"])
    if cell is None:
        raise InputError(f"{folder} was saved by a newer rnn-zoo; upgrade to open it")
    registry.find(cell)
    with _reading(folder / CONFIG):
        return parse_json(Config, text)


def outline(build: Callable[[], "Predictor"]) -> "Predictor":
    """A model whose weights have shapes, but take no memory."""
    import keras

    def deferred() -> "Predictor":
        with keras.StatelessScope(initialize_variables=False):
            return build()

    # Keras would allocate the deferred weights at the end of this thread's next stateless scope.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(deferred).result()


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    own_file(path)
    try:
        yield path
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        ArithmeticError,
        RecursionError,
        safetensors.SafetensorError,
    ) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged ({reason}); {_FIX}") from None
