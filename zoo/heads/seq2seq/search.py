"""Beam search, greedy decoding and sampling as one loop in `keras.ops`, for Python and exports.

Each step keeps a row's `beam` likeliest continuations; those that end move to its results. A row
stops only when no continuation could still enter its `n_best`, so stopping never changes a result.
Every row has its own settings, and does not depend on the others.
"""

from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from zoo import runtime
from zoo.heads import sampling
from zoo.heads.seq2seq.network import Network
from zoo.layers.attention import Memory
from zoo.text.spelling import spellings
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import END, SPECIAL_COUNT
from zoo.types import Tensor, Tree

NEVER = sampling.NEVER
"""The score of a slot that holds no text."""

SETTINGS = sampling.SETTINGS | {"beam": "int32", "n_best": "int32", "length_penalty": "float32"}

# Primes whose squares fit in an int32.
_MODULI = (46_337, 46_327, 46_309)


class Texts(NamedTuple):
    """Several texts for each row, whole or begun."""

    spellings: Tensor
    """[batch, slots, steps] indices into `Search.spellings`, padded with zeros."""
    log_probability: Tensor
    """[batch, slots]"""
    score: Tensor
    """[batch, slots]: what ranks whole texts. The length penalty is in it."""
    fingerprint: Tensor
    """[batch, slots, 3]: a hash of the bytes, since subwords can spell one text in many ways."""


class _Beam(NamedTuple):
    """The begun texts, with each one's last [batch, slots] token and the state before that."""

    texts: Texts
    token: Tensor
    state: Tensor
    random: Tensor


class Search:
    """Finds the best targets under a network, whatever its memories were made from."""

    def __init__(self, network: Network, target: Tokenizer) -> None:
        self._network, self._size = network, target.size
        self._line_break = target.ids.get("\n", END)
        self.max_length = target.config.max_length
        self.spellings = spellings(target)
        written = [text.encode() for text in self.spellings]
        self._shifts = np.array([[pow(256, len(b), m) for m in _MODULI] for b in written], np.int32)
        self._codes = np.array(
            [[int.from_bytes(b) % m for m in _MODULI] for b in written], np.int32
        )

    def __call__(self, memories: list[Memory], state: Tensor, given: Tree) -> Texts:
        """Each row's whole texts, best first, with no two alike.

        `given` has [batch] `SETTINGS`, a "limit" on tokens, and "random" generators. Its "slots"
        count up to the widest beam, and its "steps" to one more than the highest limit.
        """
        rows, slots = ops.shape(state)[0], given["slots"]
        zeros = ops.zeros((rows, ops.shape(slots)[0]), "int32")
        never = ops.cast(zeros, "float32") + NEVER
        ones = zeros[..., None] + ops.ones(len(_MODULI), "int32")
        none = Texts(zeros[..., None] * given["steps"], never, never, ones)
        begun = none._replace(log_probability=ops.where(slots > 0, never, 0.0))
        states = state[:, None] + ops.cast(zeros, "float32")[..., None]

        def open_rows(beam: _Beam, best: Texts) -> Tensor:
            # A continuation can only lose probability, and at best is divided by the most tokens.
            likeliest = ops.max(beam.texts.log_probability, axis=1)
            hope = _penalised(likeliest, given["limit"] + 1, given["length_penalty"])
            return hope > ops.min(ops.where(slots < given["n_best"][:, None], best.score, 0), 1)

        def advance(step: Tensor, beam: _Beam, best: Texts, is_open: Tensor) -> Tree:
            beam = self._extended(step, beam, memories, is_open, given)
            texts, ends = beam.texts, ops.equal(beam.token, END)
            score = _penalised(texts.log_probability, step + 1, given["length_penalty"][:, None])
            best = _merged(best, texts._replace(score=ops.where(ends, score, NEVER)))
            going_on = ops.where(ends, NEVER, texts.log_probability)
            beam = beam._replace(texts=texts._replace(log_probability=going_on))
            return step + 1, beam, best, open_rows(beam, best)

        beam = _Beam(begun, zeros + END, states, given["random"])
        start = (ops.array(0, "int32"), beam, none, zeros[:, 0] >= 0)
        return ops.while_loop(lambda *now: ops.any(now[-1]), advance, start)[2]

    def _extended(
        self, step: Tensor, beam: _Beam, memories: list[Memory], is_open: Tensor, given: Tree
    ) -> _Beam:
        """The likeliest texts that are one token longer."""
        slots, width = given["slots"], ops.shape(given["slots"])[0]
        own = {name: given[name] for name in sampling.SETTINGS} | {
            "at_limit": step >= given["limit"],
            "memories": memories,
            "token": beam.token,
            "state": beam.state,
            "random": beam.random,
        }
        tokens, gains, state, random = _only_where(is_open, self._candidates, own)
        totals = beam.texts.log_probability[..., None] + gains
        totals, chosen = ops.top_k(ops.reshape(totals, (ops.shape(totals)[0], -1)), width)
        parents = chosen // ops.shape(tokens)[2]
        token = _pick(ops.reshape(tokens, (ops.shape(tokens)[0], -1)), chosen)
        is_kept = (slots < given["beam"][:, None]) & is_open[:, None] & (totals > NEVER)

        last = _pick(beam.token, parents)
        starts_line = ops.equal(last, END) | ops.equal(last, self._line_break)
        spelling = token + self._size * ops.cast(starts_line, "int32")
        earlier = _pick(beam.texts.spellings, parents)
        shift, code = (ops.take(table, spelling, axis=0) for table in (self._shifts, self._codes))
        texts = Texts(
            ops.where(ops.equal(given["steps"], step), spelling[..., None], earlier),
            ops.where(is_kept, totals, NEVER),
            beam.texts.score,
            (_pick(beam.texts.fingerprint, parents) * shift + code) % ops.array(_MODULI, "int32"),
        )
        return _Beam(texts, token, _pick(state, parents), random)

    def _candidates(self, own: Tree) -> Tree:
        """[batch, slots, n] next tokens, their log-probabilities, and the new state and generators.

        A row that samples has one candidate, and so has one at its limit: `END`.
        """
        rows, width, size = ops.shape(own["state"])
        queries, state, _ = self._network.read(
            ops.reshape(own["token"], (-1, 1)),
            own["memories"],
            ops.reshape(own["state"], (-1, size)),
        )
        logits = self._network.readout.logits(0, queries[:, 0])
        logits = ops.reshape(logits, (rows, width, self._size))
        count = width + SPECIAL_COUNT
        count = min(count, self._size) if isinstance(count, int) else ops.minimum(count, self._size)
        highest, tokens = ops.top_k(logits, count)
        peak = highest[..., :1]
        total = peak + ops.log(ops.sum(ops.exp(logits - peak), axis=2, keepdims=True))

        samples = own["temperature"] > 0
        drawn, random = ops.cond(
            ops.any(samples),
            lambda: sampling.sample(sampling.writable(logits[:, 0]), own["random"], own),
            lambda: (own["token"][:, 0], own["random"]),
        )
        only = ops.where(own["at_limit"], END, drawn)[:, None] + 0 * own["token"]
        its_logit = _pick(ops.reshape(logits, (-1, self._size)), ops.reshape(only, (-1, 1)))
        is_first = ops.arange(count, dtype="int32") < 1
        alone = ops.where(is_first, ops.reshape(its_logit, (rows, width, 1)), NEVER)
        has_one = (samples | own["at_limit"])[:, None, None]
        gains = ops.where(has_one, alone, ops.where(tokens < SPECIAL_COUNT, NEVER, highest)) - total
        state = ops.reshape(state, (rows, width, size))
        return ops.where(has_one, only[..., None], tokens), gains, state, random


def _penalised(log_probability: Tensor, tokens: Tensor, penalty: Tensor) -> Tensor:
    score = log_probability * ops.exp(-penalty * ops.log(ops.cast(tokens, "float32")))
    return ops.where(log_probability > NEVER, score, NEVER)


def _merged(old: Texts, new: Texts) -> Texts:
    """The best of both, as many as either holds. Of those that read alike only the best counts."""
    both = Texts(*(ops.concatenate(parts, axis=1) for parts in zip(old, new, strict=True)))
    alike = ops.all(ops.equal(both.fingerprint[:, :, None], both.fingerprint[:, None]), axis=3)
    places = ops.arange(ops.shape(alike)[1], dtype="int32")
    own, other = both.score[:, :, None], both.score[:, None]
    beats = (other > own) | (ops.equal(other, own) & (places < places[:, None]))
    both = both._replace(score=ops.where(ops.any(alike & beats, axis=2), NEVER, both.score))
    order = ops.top_k(both.score, ops.shape(old.score)[1])[1]
    return Texts(*(_pick(part, order) for part in both))


def _pick(values: Tensor, places: Tensor) -> Tensor:
    """[batch, n, …] values at each row's own [batch, k] places: [batch, k, …]."""
    rows, count, *rest = ops.shape(values)
    starts = count * ops.arange(rows, dtype="int32")[:, None]
    return ops.take(ops.reshape(values, (-1, *rest)), starts + places, axis=0)


def _only_where(wanted: Tensor, function: Tree, inputs: Tree) -> Tree:
    """`function(inputs)`, in which the rows that are not wanted may hold anything.

    Most rows end long before the last, so they are left out where a new shape costs nothing.
    """
    if not runtime.backend().FREE_SHAPES:
        return function(inputs)
    rows, places = ops.nonzero(wanted)[0], ops.maximum(ops.cumsum(ops.cast(wanted, "int32")) - 1, 0)
    outputs = function(keras.tree.map_structure(lambda part: ops.take(part, rows, axis=0), inputs))
    return keras.tree.map_structure(lambda part: ops.take(part, places, axis=0), outputs)
