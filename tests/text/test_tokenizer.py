import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo.text.characters import from_unicodedata
from zoo.text.normalizer import Normalizer
from zoo.text.tokenizer import Tokenizer
from zoo.text.vocabulary import UNKNOWN
from zoo.text.words import MAX_WORD_LENGTH


def learn(texts=(), kind="word", vocab_size=100, max_length=100, **kwargs):
    return Tokenizer.learn(texts, kind, vocab_size, max_length, **kwargs)


@pytest.mark.parametrize(
    ("kind", "text", "tokens"),
    [
        ("word", "Don’t STOP, 'ok'?!", ["don't", "stop", ",", "'", "ok", "'", "?", "!"]),
        ("word", "ÉTÉ\u00a0Привет\u2028ΟΔΟΣ οδος", ["été", "привет", "οδοσ", "οδοσ"]),
        ("word", "नमस्ते दुनिया می\u200cخواهم", ["नमस्ते", "दुनिया", "می\u200cخواهم"]),
        ("word", "好看的ＤＶＤです", ["好", "看", "的", "dvd", "で", "す"]),
        ("word", "ดีมาก ❤\ufe0f👍", ["ดี", "ม", "า", "ก", "❤\ufe0f", "👍"]),
        ("word", unicodedata.normalize("NFD", "정말 좋았다 café"), ["정말", "좋았다", "café"]),
        ("word", " \t\n\ufeff", []),
        ("space", "<unk> N-year\told's.", ["<unk>", "n-year", "old's."]),
        ("char", unicodedata.normalize("NFD", "É 한"), ["é", " ", "한"]),
    ],
)
def test_tokens(kind, text, tokens):
    assert learn(kind=kind).tokens(text) == tokens


def test_case_can_be_kept():
    assert learn(keep_case=True).tokens("Élan’s ΟΔΟΣ") == ["Élan’s", "ΟΔΟΣ"]


def test_normalisation_is_nfc_on_every_decomposable_character():
    normalize = Normalizer(from_unicodedata(fold_case=False, split_unspaced=True))
    for char in map(chr, range(sys.maxunicode + 1)):
        if (decomposed := unicodedata.normalize("NFD", char)) != char:
            assert normalize(decomposed) == normalize(char) == unicodedata.normalize("NFC", char)


@pytest.fixture(scope="module")
def blank():
    return learn()


@given(st.text(st.characters(max_codepoint=0x3FF) | st.sampled_from("ệᾷ한국\u1100\u1161\u11a8が")))
def test_equivalent_spellings_give_the_same_tokens(blank, text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    assert blank.tokens(text) == blank.tokens(forms[0]) == blank.tokens(forms[1])


def test_the_vocabulary_keeps_frequent_tokens_within_its_size():
    tokenizer = learn(["b a b c", "b c d"], vocab_size=4)
    assert tokenizer.size == 4
    assert tokenizer.encode("B c a").tolist() == [2, 3, UNKNOWN]


def test_no_text_is_read_as_padding():
    assert learn(["<pad> \0"], "space").encode("<pad> [PAD]").tolist() == [2, UNKNOWN]


def test_words_and_texts_are_capped():
    assert learn(max_length=3).tokens("a" * 10_000_000) == ["a" * MAX_WORD_LENGTH, "a" * 32]
    assert len(learn(max_length=3).encode("a b c d e")) == 3


def test_subwords_spell_unseen_words_from_known_pieces():
    texts = ["walking talking walked jumped 재미있다 재미없다"] * 5
    tokenizer = learn(texts, "subword", vocab_size=50)
    pieces = tokenizer.tokens("Talked jumping")
    assert tokenizer.size <= 50
    assert "".join(pieces) == " talked jumping"
    assert 2 < len(pieces) < 10
    assert UNKNOWN not in tokenizer.encode("talked jumping 재미")
    assert tokenizer.encode("Ω").tolist() == [tokenizer.ids[" "], UNKNOWN]
    assert tokenizer.config == learn(texts, "subword", vocab_size=50).config


@pytest.mark.parametrize("vocab_size", [3, 4, 5, 6, 9])
def test_subwords_fit_any_vocabulary_size(vocab_size):
    assert learn(["a ab abc ▁ 一二三四五六七八九十"], "subword", vocab_size).size <= vocab_size
