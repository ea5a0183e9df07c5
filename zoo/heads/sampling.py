"""Drawing the next token, in `keras.ops`, so that Python and exports write the same text.

Every row has its own settings and its own random generator, so it does not depend on the others.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from keras import ops

from zoo.text.vocabulary import SPECIAL_COUNT
from zoo.types import Tensor, Tree

SETTINGS = {"temperature": "float32", "top_k": "int32", "top_p": "float32"}
NEVER = -1e30
"""The logarithm of zero, but finite."""

# Wichmann and Hill's generator (1982). It needs only int32 arithmetic, which every backend and
# server does alike; the backends' own generators differ, and take one seed for a whole batch.
_MULTIPLIERS, _MODULI = (171, 172, 170), (30269, 30307, 30323)
GENERATOR_SIZE = len(_MODULI)
_COLDEST, _BLOCK = 1e-6, 128


def seeds_for(texts: Iterable[str], seed: int) -> list[int]:
    """A text that is repeated takes the next seed each time, and so gets another sample."""
    seen: Counter[str] = Counter()
    seeds = []
    for text in texts:
        seeds.append(seed + seen[text])
        seen[text] += 1
    return seeds


def writable(logits: Tensor) -> Tensor:
    """[batch, vocabulary] logits that rule out padding and the unknown token."""
    return logits + np.where(np.arange(logits.shape[1]) < SPECIAL_COUNT, NEVER, 0).astype("float32")


def seeded(seeds: Tensor, ids: Tensor) -> Tensor:
    """[batch, 3] generators from [batch] seeds and [batch, time] prompts, padded with zeros."""
    moduli = ops.array(_MODULI, "int32")
    places = 1 + ops.arange(ops.shape(ids)[1], dtype="int32") % 251
    prompts = ops.sum(ids % 251 * places % 251, axis=1)[:, None] % moduli
    state = seeds[:, None] % moduli
    # The generator is linear: unless they are scrambled, neighbouring seeds draw related numbers.
    for _ in range(3):
        state = (state * state + ops.roll(state, 1, axis=1) + prompts + 12_345) % moduli
    return 1 + state % (moduli - 1)


def sample(logits: Tensor, generators: Tensor, settings: Tree) -> tuple[Tensor, Tensor]:
    """[batch] ids from [batch, vocabulary] logits, and the advanced generators.

    `settings` has a [batch] "temperature", "top_k" and "top_p". Both limits apply to the tempered
    distribution; a token is within them if the likelier ones are too few to reach either.

    Sorting a vocabulary costs more than the rest of a step. So this draws from all tokens and, on
    drawing one outside the limits, again from only the likelier ones. That is exact, and usually
    takes one round.
    """
    temperature = ops.maximum(settings["temperature"], _COLDEST)[:, None]
    weights = ops.exp((logits - ops.max(logits, axis=1, keepdims=True)) / temperature)
    most_mass = settings["top_p"] * ops.sum(weights, axis=1)
    top_k = ops.where(settings["temperature"] > 0, settings["top_k"], 1)
    most_count = ops.cast(ops.where(top_k > 0, top_k, logits.shape[1]), "float32")

    def draw(_: Tensor, ids: Tensor, generators: Tensor, weights: Tensor, done: Tensor) -> Tree:
        advanced, drawn, own = _pick(generators, weights)
        is_likelier = ops.sign(ops.relu(weights - own[:, None]))
        likelier, count = weights * is_likelier, ops.sum(is_likelier, axis=1)
        within = (ops.sum(likelier, axis=1) < most_mass) & (count < most_count)
        ids, generators = (
            ops.where(done, ids, drawn),
            ops.where(done[:, None], generators, advanced),
        )
        done = done | within | ~(count >= 1)  # so that NaN ends the loop too
        return ops.any(~done), ids, generators, likelier, done

    weights = ops.pad(weights, ((0, 0), (0, -logits.shape[1] % _BLOCK)))
    ids = ops.zeros_like(generators[:, 0])
    start = (ops.array(True), ids, generators, weights, ids > 0)
    _, ids, generators, _, _ = ops.while_loop(lambda goes_on, *_: goes_on, draw, start)
    return ids, generators


def _pick(generators: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The advanced generators, a column for each row in proportion to its weight, and that weight.

    It picks a block first, since a running sum over a whole vocabulary is slow.
    """
    count = weights.shape[1] // _BLOCK
    blocks = ops.reshape(weights, (-1, _BLOCK))
    generators, block = _place(generators, ops.reshape(ops.sum(blocks, axis=1), (-1, count)))
    rows = ops.arange(ops.shape(weights)[0], dtype="int32")
    chosen = ops.take(blocks, rows * count + block, axis=0)
    generators, place = _place(generators, chosen)
    return generators, block * _BLOCK + place, ops.take(ops.ravel(chosen), rows * _BLOCK + place)


def _place(generators: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    generators, uniform = _advance(generators)
    sums = ops.cumsum(weights, axis=1)
    # Rounding must not lead to a place that has no weight.
    reached = (sums >= uniform[:, None] * sums[:, -1:]) & (weights > 0)
    places = ops.arange(weights.shape[1], dtype="int32")
    last = ops.max(ops.where(weights > 0, places, 0), axis=1, keepdims=True)
    return generators, ops.min(ops.where(reached, places, last), axis=1)


def _advance(generators: Tensor) -> tuple[Tensor, Tensor]:
    """The next state, and a [batch] number in (0, 1]."""
    moduli = ops.array(_MODULI, "int32")
    generators = generators * ops.array(_MULTIPLIERS, "int32") % moduli
    total = ops.sum(ops.cast(generators, "float32") / ops.cast(moduli, "float32"), axis=1)
    return generators, 1 - (total - ops.floor(total))
