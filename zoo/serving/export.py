"""Exporting a model as a SavedModel that takes raw strings."""

import tempfile
from pathlib import Path

import keras
import tensorflow as tf

from zoo.data.batching import ROWS_PER_BATCH, TOKENS_PER_BATCH
from zoo.errors import InputError
from zoo.heads.predictor import Predictor
from zoo.text.graph import GraphTokenizer
from zoo.types import Tensor, Tree


def export(model: Predictor, directory: str | Path) -> Path:
    """Writes the next numbered version under `directory`, and returns its path."""
    if keras.backend.backend() != "tensorflow":
        raise InputError("exporting needs KERAS_BACKEND=tensorflow; or run `python -m zoo export`")
    root = tf.Module()
    root.tokenizer = GraphTokenizer(model.tokenizer)
    root.weights = [weight.value for weight in model.named_weights().values()]
    root.serve = tf.function(
        lambda text: _in_batches(model, root.tokenizer, text),
        input_signature=[tf.TensorSpec([None], tf.string, name="text")],
        autograph=False,
    )
    directory = Path(directory)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        # A server polls for numbered folders, and must never see one half written.
        with tempfile.TemporaryDirectory(dir=directory, prefix=".unfinished-") as scratch:
            unfinished = Path(scratch, "model")
            tf.saved_model.save(root, str(unfinished), signatures={"serving_default": root.serve})
            versions = [int(path.name) for path in directory.iterdir() if path.name.isdecimal()]
            return unfinished.rename(directory / str(max(versions, default=0) + 1))
    except (OSError, tf.errors.OpError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write to {directory} ({reason}); give another folder") from None


def _in_batches(model: Predictor, tokenizer: GraphTokenizer, texts: Tensor) -> dict[str, Tensor]:
    """Answers the longest texts first, a bounded number of tokens at a time, as Python does."""
    count = tf.size(texts)
    # One text more than was asked for, so that even an empty request gives outputs their shapes.
    texts = tf.concat([texts, [""]], axis=0)
    sizes = tf.clip_by_value(tf.strings.length(texts), 1, tokenizer.max_length)
    order = tf.math.top_k(tf.strings.length(texts), count + 1).indices
    answer = tf.function(lambda batch: model.serve(tokenizer(batch)), autograph=False)
    answer = answer.get_concrete_function(tf.TensorSpec([None], tf.string))

    def next_batch(start: Tensor, index: Tensor, answers: Tree) -> tuple[Tensor, Tensor, Tree]:
        rows = tf.clip_by_value(TOKENS_PER_BATCH // sizes[order[start]], 1, ROWS_PER_BATCH)
        end = tf.minimum(start + rows, tf.maximum(count, 1))
        outputs = answer(tf.gather(texts, order[start:end]))
        return end, index + 1, {name: answers[name].write(index, outputs[name]) for name in answers}

    answers = {
        name: tf.TensorArray(
            spec.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=spec.shape
        )
        for name, spec in answer.structured_outputs.items()
    }
    *_, answers = tf.while_loop(
        lambda start, *_: start < tf.maximum(count, 1),
        next_batch,
        (0, 0, answers),
        parallel_iterations=1,
    )
    places = tf.math.invert_permutation(order)[:count]
    return {name: tf.gather(parts.concat(), places) for name, parts in answers.items()}
