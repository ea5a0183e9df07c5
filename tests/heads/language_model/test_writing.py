import numpy as np
import pytest

from tests.support import HEAD_CELLS, assert_close, log_softmax, random_language_model, verses
from zoo.errors import InputError
from zoo.text.vocabulary import END, SPECIAL_COUNT

pytestmark = pytest.mark.backends


def after(model, ids):
    """The log-probabilities of the next token, from reading the whole text again."""
    outputs = model.keras_model(np.array([ids], np.int32))
    return log_softmax((outputs[0] if isinstance(outputs, list) else outputs)[0, -1])


def only(model, *tokens):
    """Makes the model write nothing else."""
    bias = np.zeros(model.tokenizer.size, np.float32)
    bias[[model.tokenizer.ids[token] for token in tokens]] = 50
    model.network.readout.biases[0].assign(bias)
    return model


@pytest.fixture(scope="module")
def model():
    return random_language_model("char", cell="lstm", units=12, embedding_size=12)


@pytest.mark.parametrize("cell", HEAD_CELLS)
def test_greedy_steps_equal_reading_the_whole_text_again(cell):
    model = random_language_model("char", cell=cell, layers=2, units=9, bidirectional=cell == "gru")
    ids = [END, *model.tokenizer.all_ids("The")]
    for _ in range(4):
        ids.append(SPECIAL_COUNT + after(model, ids)[SPECIAL_COUNT:].argmax())
    expected = "".join(model.tokenizer.config.vocabulary[id_ - SPECIAL_COUNT] for id_ in ids[-4:])
    assert model.predict(["The"], temperature=0, max_tokens=4)[0].text == expected


def test_a_prompt_gets_the_same_text_alone_beside_others_and_streamed(model):
    prompts = ["The", "", verses(1), "???"]
    together = [result.text for result in model.predict(prompts, seed=3)]
    assert together == [model.predict([prompt], seed=3)[0].text for prompt in prompts]
    assert together == ["".join(model.stream(prompt, seed=3)) for prompt in prompts]
    assert list(map(len, together)) == [12] * 4


def test_a_higher_limit_writes_on_from_the_same_text(model):
    short, long = (model.predict("The", max_tokens=count)[0].text for count in (17, 50))
    assert (long[:17], len(long)) == (short, 50)


def test_a_repeated_prompt_takes_the_next_seed(model):
    samples = model.predict(["The"] * 3, temperature=3, seed=5)
    assert len(set(samples)) == 3
    assert samples[2] == model.predict(["The"], temperature=3, seed=7)[0]


def test_next_tokens_are_the_likeliest_in_order(model):
    chances = np.exp(after(model, [END, *model.tokenizer.all_ids("The c")]))[SPECIAL_COUNT:]
    best, found = np.argsort(-chances)[:3], model.next_tokens("The c", 3)
    assert [token.text for token in found] == [model.tokenizer.config.vocabulary[i] for i in best]
    assert_close([token.probability for token in found], list(chances[best]))


def test_rows_stop_at_their_own_end_token():
    model = only(random_language_model("space", "line"), "\n", " cat", " dog")
    results = model.predict(["The"] * 8, temperature=5, max_tokens=3)
    assert results == [
        model.predict("The", temperature=5, max_tokens=3, seed=n)[0] for n in range(8)
    ]
    assert {result.finished for result in results} == {True, False}
    for result in results:
        assert result.finished == (len(result.text.split()) < 3)
        assert "\n" not in result.text


def test_one_space_stands_between_words_and_none_starts_a_line():
    model = only(random_language_model(), " cat")
    results = model.predict(["The", "The ", "", "The\n"], max_tokens=2)
    assert [result.text for result in results] == [" cat cat", "cat cat", "cat cat", "cat cat"]


def test_special_tokens_are_never_written():
    model = random_language_model("char")
    model.network.readout.biases[0].assign(99.0 * (np.arange(model.tokenizer.size) < SPECIAL_COUNT))
    assert len(model.predict([""])[0].text) == 12


def test_a_long_prompt_is_read_from_its_end():
    model = random_language_model("char", max_length=5)
    assert model.next_tokens("x" * 1000 + "e cat") == model.next_tokens("e cat")


@pytest.mark.parametrize("option", [{"temperature": -1}, {"top_p": 2}, {"max_tokens": 10**6}])
def test_options_out_of_range_are_refused(model, option):
    with pytest.raises(InputError, match="cannot be"):
        model.predict(["The"], **option)
