"""Vectors that say which tokens share a document (latent semantic analysis).

Predicting the next token teaches a small model grammar: "good" and "bad" get nearly the same
vector. Whole documents tell them apart, which is what a classifier of few examples needs most.
"""

import numpy as np

from zoo.errors import InputError
from zoo.heads.language_model.streams import Stream
from zoo.text.vocabulary import END
from zoo.types import Floats

_PASSAGE = 256
"""The tokens that stand in for a document, in a text that has none."""
_RARE, _SCALE = 10, 0.1


def topic_vectors(stream: Stream, vocab_size: int, size: int, has_documents: bool) -> Floats:
    """[vocabulary, size]: the main directions in which documents differ in their tokens."""
    from scipy import sparse

    starts = np.flatnonzero(stream == END) if has_documents else np.arange(0, len(stream), _PASSAGE)
    if min(len(starts) - 1, vocab_size) <= size + 1:
        raise InputError(f"the text is too small for {size} topics; lower --topics")
    ids = stream[: starts[-1]].astype(np.int32)
    counts = sparse.csr_array((np.ones(len(ids)), ids, starts), (len(starts) - 1, vocab_size))
    counts.sum_duplicates()
    present = counts.sign()
    documents, uses = present.sum(axis=0), counts.sum(axis=0)
    weights = (documents + _RARE) ** -0.5
    rows = present * weights
    rows = rows / sparse.linalg.norm(rows, axis=1)[:, None]
    # The strongest direction is only how frequent each token is.
    directions = sparse.linalg.svds(rows, size + 1, rng=0)[2][-2::-1]
    # A token that repeats within its documents counts for less each time.
    vectors = (directions * weights * documents / np.maximum(uses, 1)).T
    spread = np.sqrt(np.average(np.square(vectors), axis=0, weights=uses).mean())
    return (vectors * (_SCALE / spread)).astype(np.float32)
