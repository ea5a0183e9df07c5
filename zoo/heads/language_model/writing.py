"""Continuing a prompt, one token at a time, at the same cost for each."""

from collections.abc import Iterator, Sequence

import keras
import numpy as np
from keras import ops

from zoo import runtime
from zoo.data.batching import pad
from zoo.heads import sampling
from zoo.heads.language_model.network import FORWARD, Network
from zoo.heads.sampling import SETTINGS
from zoo.options import SamplingOptions
from zoo.text.spelling import spellings
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import END, PAD
from zoo.types import Batch, Floats, Ids, Tensor, Tree

_RUN = 16


class Writer:
    """`start` and `step` in `keras.ops`, which Python's loop and an export's both run.

    They hand on a cursor: the "token" to read next, the "state" before it, the "random" generator,
    and whether the text so far is "spaced", which means that no space is due.
    """

    def __init__(self, network: Network, tokenizer: Tokenizer, stops: bool) -> None:
        self._network, self._stops = network, stops
        self._size, self._line_break = tokenizer.size, tokenizer.ids.get("\n", END)
        self.spellings = spellings(tokenizer)
        if stops:
            self.spellings[END] = self.spellings[END + self._size] = ""
        self.cursor = {
            "token": keras.KerasTensor((None,), "int32"),
            "state": keras.KerasTensor((None, network.state_size), "float32"),
            "random": keras.KerasTensor((None, sampling.GENERATOR_SIZE), "int32"),
            "spaced": keras.KerasTensor((None,), "bool"),
        }

    def start(self, prompts: Tree) -> Tree:
        """The cursor after [batch, time] "ids", which start with `END`, a "seed" and "spaced"."""
        ids = prompts["ids"]
        last = ops.maximum(ops.sum(ops.cast(ids > PAD, "int32"), 1, keepdims=True) - 1, 0)
        earlier = ops.where(ops.arange(ops.shape(ids)[1], dtype="int32") < last, ids, PAD)
        zeros = ops.zeros((ops.shape(ids)[0], self._network.state_size))
        return {
            "token": ops.take_along_axis(ids, last, axis=1)[:, 0],
            "state": self._network.read(FORWARD, earlier, zeros)[1],
            "random": sampling.seeded(prompts["seed"], ids),
            "spaced": prompts["spaced"],
        }

    def logits(self, cursor: Tree) -> tuple[Tensor, Tensor]:
        """[batch, vocabulary] for the token after the cursor's, and the state before that one."""
        queries, state = self._network.read(FORWARD, cursor["token"][:, None], cursor["state"])
        return self._network.readout.logits(FORWARD, queries[:, 0]), state

    def step(self, given: Tree) -> Tree:
        """From a cursor and `SETTINGS`: the next cursor, the token's "spelling", and "finished"."""
        logits, state = self.logits(given)
        token, random = sampling.sample(sampling.writable(logits), given["random"], given)
        is_end = ops.equal(token, END)
        return {
            "token": token,
            "state": state,
            "random": random,
            "spaced": is_end | ops.equal(token, self._line_break),
            "spelling": token + self._size * ops.cast(given["spaced"], "int32"),
            "finished": is_end & self._stops,
        }


class PythonWriter:
    """Runs a `Writer` on one batch of prompts, which are ids that start with `END`."""

    def __init__(self, writer: Writer, variables: Sequence[keras.Variable]) -> None:
        self._backend, self._writer = runtime.backend(), writer
        prompts = {
            "ids": keras.KerasTensor((None, None), "int32"),
            "seed": keras.KerasTensor((None,), "int32"),
            "spaced": writer.cursor["spaced"],
        }
        settings = {name: keras.KerasTensor((None,), dtype) for name, dtype in SETTINGS.items()}
        self._start = self._backend.traced(writer.start, prompts, variables)
        settings["most"] = keras.KerasTensor((), "int32")
        self._run = self._backend.traced(self._steps, writer.cursor | settings, variables)
        self._logits = self._backend.traced(lambda c: writer.logits(c)[0], writer.cursor, variables)

    def start(self, prompts: Sequence[Ids], spaced: Sequence[bool], seeds: Sequence[int]) -> Batch:
        """The cursor after the prompts, perhaps with more rows than they have."""
        padded_size = self._backend.padded_size
        rows = padded_size(len(prompts))
        batch = {
            "ids": pad(prompts, rows, padded_size(max(map(len, prompts)))),
            "seed": np.resize(np.array(seeds).astype(np.int32), rows),
            "spaced": np.resize(spaced, rows),
        }
        return {name: np.asarray(values) for name, values in self._start(batch).items()}

    def logits(self, cursor: Batch) -> Floats:
        """[rows, vocabulary] for the next token."""
        return np.asarray(self._logits(cursor))

    def write(
        self, cursor: Batch, count: int, options: SamplingOptions
    ) -> Iterator[tuple[int, str, bool]]:
        """Each token of the first `count` rows as it is drawn: its row, text, and if it ends."""
        settings = {
            n: np.full(len(cursor["token"]), getattr(options, n), t) for n, t in SETTINGS.items()
        }
        rows, given = np.arange(count), cursor | settings
        left = options.max_tokens
        while left:
            most = np.asarray(min(left, _RUN), np.int32)
            taken, cursor, written, finished = self._run(given | {"most": most})
            given, taken = given | cursor, int(taken)
            left -= taken
            written, finished = np.asarray(written), np.asarray(finished)[: len(rows)]
            for place in range(taken):
                texts = map(self._writer.spellings.__getitem__, written[place].tolist())
                ends = (finished & (place == taken - 1)).tolist()
                yield from zip(rows.tolist(), texts, ends, strict=False)
            if finished.all():
                return
            if finished.any():
                rows = rows[~finished]
                kept = np.resize(np.flatnonzero(~finished), self._backend.padded_size(len(rows)))
                given = {name: np.asarray(values)[kept] for name, values in given.items()}

    def _steps(self, given: Tree) -> Tree:
        """Up to "most" steps in one call, which costs as much as a step, or until a row finishes.

        Gives their number, the cursor, [_RUN, batch] spellings, and the last one's "finished".
        """

        def goes_on(taken: Tensor, _: Tree, __: Tensor, finished: Tensor) -> Tensor:
            return (taken < given["most"]) & ~ops.any(finished)

        def write(taken: Tensor, cursor: Tree, written: Tensor, _: Tensor) -> Tree:
            step, is_now = self._writer.step(given | cursor), ops.equal(ops.arange(_RUN), taken)
            written = ops.where(is_now[:, None], step["spelling"], written)
            return taken + 1, {name: step[name] for name in cursor}, written, step["finished"]

        cursor, zeros = {name: given[name] for name in self._writer.cursor}, 0 * given["token"]
        start = (ops.array(0, "int32"), cursor, ops.tile(zeros[None], (_RUN, 1)), zeros > 0)
        return ops.while_loop(goes_on, write, start)
