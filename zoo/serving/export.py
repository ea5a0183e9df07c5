"""Exporting a model as a SavedModel that takes raw strings."""

import tempfile
from pathlib import Path

import keras
import tensorflow as tf

from zoo.errors import InputError
from zoo.heads.predictor import Predictor


def export(model: Predictor, directory: str | Path) -> Path:
    """Writes the next numbered version under `directory`, and returns its path."""
    if keras.backend.backend() != "tensorflow":
        raise InputError("exporting needs KERAS_BACKEND=tensorflow; or run `python -m zoo export`")
    root = tf.Module()
    root.tokenizer = model.graph_tokenizer()
    root.weights = [weight.value for weight in model.named_weights().values()]
    signatures = model.signatures(root.tokenizer)
    directory = Path(directory)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        # A server polls for numbered folders, and must never see one half written.
        with tempfile.TemporaryDirectory(dir=directory, prefix=".unfinished-") as scratch:
            unfinished = Path(scratch, "model")
            tf.saved_model.save(root, str(unfinished), signatures)
            versions = [int(path.name) for path in directory.iterdir() if path.name.isdecimal()]
            return unfinished.rename(directory / str(max(versions, default=0) + 1))
    except (OSError, tf.errors.OpError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write to {directory} ({reason}); give another folder") from None
