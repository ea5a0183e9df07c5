"""Helpers that several test modules share."""

import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np

from zoo import cells
from zoo.heads.language_model import predictor as language
from zoo.heads.sentiment.predictor import Classifier, Head
from zoo.heads.seq2seq.head import Head as TranslatorHead
from zoo.heads.seq2seq.predictor import Translator
from zoo.heads.seq2seq.vocabulary import with_target
from zoo.heads.tagging.head import Head as TaggerHead
from zoo.heads.tagging.predictor import Tagger
from zoo.heads.tagging.tagset import TagSet
from zoo.heads.tagging.vocabulary import learn_words
from zoo.options import DecodingOptions, EncoderOptions, SamplingOptions, TextOptions, TokenOptions
from zoo.text.tokenizer import Tokenizer
from zoo.training.run import learn_tokenizer

ROOT = Path(__file__).parent.parent
ON_JAX = keras.backend.backend() == "jax"

CELLS = {
    "rnn": (cells.SimpleCell, {}),
    "lstm": (cells.LSTMCell, {}),
    "gru": (cells.GRUCell, {}),
    "highway": (cells.HighwayCell, {"depth": 3}),
    "residual": (cells.ResidualCell, {}),
    "mingru": (cells.MinGRUCell, {}),
}
# JAX compiles slowly, and the tests of the layers run every cell on it.
HEAD_CELLS = ["gru"] if ON_JAX else list(CELLS)
VARIANTS = CELLS | {
    "lstm-coupled": (cells.LSTMCell, {"coupled": True}),
    "gru-no-reset": (cells.GRUCell, {"reset_gate": False}),
    "highway-1": (cells.HighwayCell, {"depth": 1}),
}


def make_cell(name, units=4, **kwargs):
    kind, arguments = VARIANTS[name]
    return kind(units, **arguments, **kwargs)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def randomize(layer, width=None):
    """Gives every weight a random value: zero biases would hide padding faults."""
    if width:
        layer.build((None, None, width))
    for seed, weight in enumerate(layer.weights):
        weight.assign(0.5 * normal(*weight.shape, seed=seed))
    return layer


def mask_of(lengths, steps):
    return np.arange(steps) < np.array(lengths)[:, None]


def assert_close(actual, expected, tolerance=1e-5):
    actual, expected = (keras.tree.flatten(tree) for tree in (actual, expected))
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, wanted, tolerance, tolerance, equal_nan=False)


def gradients(layer, function, *tensors, compiled=True):
    """A scalar `function(*tensors)`, with its gradients for `tensors` and the layer's weights."""
    weights = layer.trainable_weights

    def pure(tensors, values):
        with keras.StatelessScope(list(zip(weights, values, strict=True))):
            return function(*tensors)

    arguments = keras.tree.map_structure(keras.ops.copy, (list(tensors), list(weights)))
    if ON_JAX:
        import jax

        differentiate = jax.value_and_grad(pure, argnums=(0, 1))
        return (jax.jit(differentiate) if compiled else differentiate)(*arguments)
    import tensorflow as tf

    def differentiate(*arguments):
        with tf.GradientTape() as tape:
            tape.watch(arguments)
            value = pure(*arguments)
        return value, tape.gradient(value, arguments)

    return (tf.function(differentiate, autograph=False) if compiled else differentiate)(*arguments)


def reviews(count, seed=0, labels=("negative", "positive")):
    """Made-up (text, label) pairs in which one word among filler decides the label."""
    rng = random.Random(seed)
    filler = ["the", "film", "was", "plot", "and", "really", "a", "cast", "영화", "naïve"]
    pairs = []
    for index in range(count):
        words = rng.choices(filler, k=rng.randint(2, 7))
        cue = index % len(labels)
        words.insert(rng.randint(0, len(words)), ["awful", "great", "middling"][cue])
        pairs.append((" ".join(words), labels[cue]))
    return pairs


def random_classifier(pooling="concat", tokens="word", max_length=1000, ngrams=1, **options):
    text = TextOptions(tokens=tokens, vocab_size=60, max_length=max_length, ngrams=ngrams)
    tokenizer, _ = learn_tokenizer(["unused", *dict(reviews(50))], text)
    encoder = EncoderOptions(**{"units": 4, "embedding_size": 3} | options)
    model = Classifier(tokenizer, encoder, Head(["bad", "so-so", "좋다"], pooling))
    randomize(model.keras_model)
    return model


def verses(count, seed=0):
    """Made-up lines, in which the animal decides the sound two words later."""
    sounds = {"cat": "meow", "dog": "woof", "naïve cow": "Moo", "오리": "꽥"}
    animals = random.Random(seed).choices(list(sounds), k=count)
    return "".join(f"The {animal} says {sounds[animal]}, twice.\n" for animal in animals)


def random_language_model(tokens="word", ends="none", tied=True, max_length=1000, **options):
    end = "" if ends == "file" else "\n"
    tokenizer = Tokenizer.learn([verses(50)], tokens, 60, max_length, True, end)
    quiet = {"units": 4, "embedding_size": 3, "dropout": 0, "token_dropout": 0}
    head = language.Head(tied, not tied, ends, SamplingOptions(max_tokens=12))
    model = language.LanguageModel(tokenizer, EncoderOptions(**quiet | options), head)
    randomize(model.keras_model)
    return model


def sightings(count, seed=0):
    """Made-up (tokens, BIO tags) pairs. Names are new each time, so only their case marks them."""
    rng = random.Random(seed)

    def words(kind, most):
        names = ["".join(rng.choices("абвгдеклмн", k=5)) for _ in range(rng.randint(1, most))]
        if kind is None:
            return [(name, "O") for name in names]
        return [(name.title(), f"{'I' if i else 'B'}-{kind}") for i, name in enumerate(names)]

    pairs = []
    for _ in range(count):
        parts = [[("we", "O"), ("met", "O"), *words("PER", 3)], [("in", "O"), *words("LOC", 2)]]
        rng.shuffle(parts)
        row = [*parts[0], *words(None, 2), *parts[1], (".", "O")]
        pairs.append(tuple(map(list, zip(*row, strict=True))))
    return pairs


def random_tagger(scheme="BIO", crf=True, vectors=None, **options):
    sentences, tags = zip(*sightings(30), (["Mr.", "北京", "é"], ["O"] * 3), strict=True)
    tokenizer, table = learn_words(sentences, TokenOptions(vectors=vectors))
    tagset = TagSet.learn([*tags, ["B-LOC", "B-LOC"]], scheme)
    head = TaggerHead(tagset, crf, 5, vector_size=table.shape[1] if vectors else 0)
    quiet = {"units": 4, "embedding_size": 3, "bidirectional": True}
    model = Tagger(tokenizer, EncoderOptions(**quiet | options), head)
    randomize(model.keras_model)
    return model


def countdowns(count, seed=0):
    """Made-up (source, target) pairs: digits, and their names in reverse as a sentence."""
    rng = random.Random(seed)
    names = ["zéro", "one", "two", "셋", "four", "McFive"]
    rows = (rng.choices(range(6), k=rng.randint(1, 6)) for _ in range(count))
    return [
        ("".join(map(str, row)), f"Count: {', '.join(names[n] for n in row[::-1])}!")
        for row in rows
    ]


def random_translator(attention="dot", tokens="word", vocabulary=None, decoding=None, **options):
    """`vocabulary` replaces the target's tokens."""
    sources, targets = zip(*countdowns(50), strict=True)
    source = Tokenizer.learn(sources, "char", 60, 40)
    target = Tokenizer.learn([] if vocabulary else targets, tokens, 40, 40, True, "")
    if vocabulary:
        target = Tokenizer(replace(target.config, vocabulary=["", *vocabulary]))
    head = TranslatorHead(attention, 2, 5, "13a", decoding or DecodingOptions(beam=3, max_tokens=9))
    encoder = EncoderOptions(**{"units": 4, "embedding_size": 3, "bidirectional": True} | options)
    model = Translator(with_target(source, target), encoder, head)
    randomize(model.keras_model)
    return model


MODELS = {
    "sentiment": random_classifier,
    "tagging": random_tagger,
    "language_model": random_language_model,
    "seq2seq": random_translator,
}
DATA = {
    "sentiment": reviews(40),
    "tagging": sightings(40),
    "language_model": [verses(40)],
    "seq2seq": countdowns(40),
}


def log_softmax(logits):
    logits = np.asarray(logits, np.float64)
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def probabilities(model, texts):
    return np.array([list(result.probabilities.values()) for result in model.predict(texts)])


def python(*arguments, stdin=None, env=None):
    """Runs a fresh interpreter that can import the project."""
    # Importing TensorFlow sets some of its variables, which a user's shell would not have.
    shell = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=shell | {"PYTHONPATH": str(ROOT)} | (env or {}),
        check=False,
    )


def without(*modules):
    """An environment for `python` in which importing any of these fails."""
    for module in modules:
        Path("absent").mkdir(exist_ok=True)
        Path("absent", f"{module}.py").write_text(f"raise ModuleNotFoundError(name={module!r})")
    return {"PYTHONPATH": f"{Path('absent').absolute()}:{ROOT}"}
