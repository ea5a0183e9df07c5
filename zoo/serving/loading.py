"""Opening a model folder. It holds only data, and nothing in it is run."""

import json
import os
import pkgutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.numpy

from zoo.cells import registry
from zoo.errors import InputError
from zoo.heads import PREDICTORS
from zoo.parsing import parse_json
from zoo.serving.folder import CONFIG, FORMAT, RUNS, TOKENIZER, WEIGHTS, Config
from zoo.text.tokenizer import Tokenizer, TokenizerConfig

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor


def load(model: str | os.PathLike[str]) -> "Predictor":
    """The model in a folder: `model` is its path, or its name under ./saved_models."""
    folder = find(model)
    config = read_config(folder)
    kind = pkgutil.resolve_name(PREDICTORS[config.task])
    with _reading(folder / CONFIG):
        head = parse_json(kind.head_type, json.dumps(config.head))
    with _reading(folder / TOKENIZER):
        tokenizer = Tokenizer(parse_json(TokenizerConfig, (folder / TOKENIZER).read_bytes()))
    build = partial(kind, tokenizer, config.encoder, head)
    with _reading(folder / WEIGHTS):
        stored = safetensors.numpy.load_file(folder / WEIGHTS)
        expected = {name: tuple(w.shape) for name, w in outline(build).named_weights().items()}
        for name in sorted(expected.keys() | stored.keys()):
            wanted, found = expected.get(name), stored[name].shape if name in stored else None
            if wanted != found:
                raise ValueError(f"{name} is {found} where the config and tokenizer imply {wanted}")
    predictor: Predictor = build()
    for name, weight in predictor.named_weights().items():
        weight.assign(stored[name])
    return predictor


def find(model: str | os.PathLike[str]) -> Path:
    """The folder that a MODEL argument means."""
    for folder in (Path(model), RUNS / model):
        if (folder / CONFIG).is_file():
            return folder
    raise InputError(
        f"no model at {model}; give the folder that a training run printed, which holds a {CONFIG}"
    )


def read_config(folder: Path) -> Config:
    """The checked config. This loads no framework."""
    with _reading(folder / CONFIG):
        text = (folder / CONFIG).read_bytes()
        raw = json.loads(text)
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
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is damaged ({reason}); copy the model folder again, or retrain it"
        ) from None
