"""The files of a model folder, and writing a model into one."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from zoo.data.writing import replacing
from zoo.errors import InputError
from zoo.options import EncoderOptions

if TYPE_CHECKING:
    from zoo.heads.predictor import Predictor

FORMAT = 1
RUNS = Path("saved_models")
SHIPPED = Path(__file__).parents[2] / RUNS
"""Where the `PRETRAINED` models are, in a checkout and in an installation alike."""
PRETRAINED = (
    "sentiment-en",
    "sentiment-ko",
    "pos-en",
    "lm-shakespeare",
    "lm-reviews-en",
    "g2p-en",
    "translate-en-fr",
)
CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "weights.safetensors"
CHECKSUMS = "checksums"
"""The weights' metadata holds them all, so that one rename replaces a run's model."""

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Config:
    """The contents of config.json. The task's predictor gives `head` its type."""

    format: int
    task: str
    encoder: EncoderOptions
    head: dict[str, Any]


def save(model: "Predictor", folder: Path, dtype: str = "float32") -> None:
    """Writes the model, with weights of float32 or float16."""
    weights = {name: own.numpy().astype(dtype) for name, own in model.named_weights().items()}
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"some weights are not finite in {dtype}; lower --learning-rate")
    config = Config(FORMAT, model.task, model.options, asdict(model.head))
    write(
        folder,
        (json.dumps(asdict(config), ensure_ascii=False, indent=2) + "\n").encode(),
        json.dumps(
            asdict(model.tokenizer.config), ensure_ascii=False, separators=(",", ":")
        ).encode(),
        weights,
    )


def write(folder: Path, config: bytes, tokenizer: bytes, weights: Weights) -> None:
    """Each file appears whole, and config.json last, so that a folder that has one is whole."""
    import safetensors.numpy

    metadata = {CHECKSUMS: json.dumps(checksums(config, tokenizer, weights))}
    stored = safetensors.numpy.save(weights, metadata)
    for name, content in ((TOKENIZER, tokenizer), (WEIGHTS, stored), (CONFIG, config)):
        with replacing(folder / name, "free some space, and go on with --resume") as file:
            file.write(content)


def checksums(config: bytes, tokenizer: bytes, weights: Weights) -> dict[str, str]:
    """By file. They find accidents and edits, but not a forger, who can make them anew."""
    contents = {
        # Git may change a file's line ends.
        CONFIG: [json.dumps(json.loads(config), sort_keys=True).encode()],
        TOKENIZER: [tokenizer.strip()],
        WEIGHTS: [weights[name].tobytes() for name in sorted(weights)],
    }
    return {name: hashlib.sha256(b"".join(parts)).hexdigest() for name, parts in contents.items()}
