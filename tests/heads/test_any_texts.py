"""A text's answer depends on nothing else: not on padding, nor on what other threads ask."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import MODELS, ON_JAX, assert_close, probabilities

WORDS = ["great", "awful", "The", "cat", "we", "met", "012", "5", "영화", ".", "\n", "🙂", ""]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=5).map(" ".join)
FIGURES = {
    "sentiment": probabilities,
    "tagging": lambda model, texts: [np.array(own.confidences) for own in model.predict(texts)],
    "language_model": lambda model, texts: model.score(texts),
    "seq2seq": lambda model, texts: [own.score for own in model.predict(texts)],
}


@cache
def model_for(task):
    return MODELS[task](bidirectional=True, layers=2)


@pytest.mark.parametrize("task", MODELS)
@settings(max_examples=25)
@given(st.lists(TEXTS, min_size=2, max_size=5))
def test_padding_never_changes_an_answer(task, texts):
    model, figures = model_for(task), FIGURES[task]
    assert_close(list(figures(model, texts)), [figures(model, [text])[0] for text in texts], 1e-4)
    assert_close(list(model.embed(texts)), [model.embed([text])[0] for text in texts], 1e-4)


@pytest.mark.backends
@pytest.mark.parametrize("task", ["sentiment", "language_model"] if ON_JAX else MODELS)
def test_many_threads_share_one_model_from_its_first_call(task):
    model, texts = (
        MODELS[task](),
        [f"{first} {second}" for first in WORDS[:8] for second in WORDS[:4]],
    )

    def ask(number):
        text = texts[number]
        return model.predict([text]) if number % 3 else model.embed([text]).tolist()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(8) as threads:
            together = list(threads.map(ask, range(len(texts))))
    finally:
        sys.setswitchinterval(interval)
    assert together == list(map(ask, range(len(texts))))
