from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import UNKNOWN

TEXTS = ["not so bad", "not so bad", "not so good", "so bad"]


def learn(longest, count):
    return Tokenizer.learn(TEXTS, "word", 100, 100).with_ngrams(TEXTS, longest, count)


def test_each_token_comes_with_the_repeated_runs_that_end_in_it():
    tokenizer = learn(3, 100)
    known = tokenizer.encode("not so bad so good") != UNKNOWN
    assert known.astype(int).tolist() == [[1, 1, 1], [1, 1, 1], [1, 1, 1], [1, 0, 0], [1, 0, 0]]
    assert tokenizer.encode("good so bad")[2, 1] == tokenizer.encode("not so bad")[2, 1]
    assert tokenizer.encode("not")[0, 1] == tokenizer.encode("not")[0, 2]
    # Two special ids, four words, then: ^not, not so, so bad, ^not so, not so bad.
    assert tokenizer.size == 2 + 4 + 5
    assert set(tokenizer.encode("not so bad")[:, 1:].flat) == set(range(6, 11))
    assert tokenizer.encode("").shape == (0, 3)


def test_their_number_is_capped():
    assert learn(3, 2).size == 2 + 4 + 2
