"""Inspecting each task's models, from Python and from the command line."""

import json
import math
from dataclasses import asdict
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from tests.support import (
    assert_close,
    random_classifier,
    random_language_model,
    random_tagger,
    random_translator,
    verses,
)
from zoo import InputError
from zoo.analysis.inspection import inspect
from zoo.analysis.page import as_html
from zoo.data import batching
from zoo.heads.inspection import Passage
from zoo.serving import folder
from zoo.training.history import Validation

CASES = {
    "sentiment": (random_classifier, {"cell": "lstm", "bidirectional": True}, 2),
    "tagging": (random_tagger, {"cell": "highway", "layer_norm": True}, 2),
    "language_model": (random_language_model, {"bidirectional": True, "tied": False}, 2),
    "seq2seq": (random_translator, {"cell": "mingru", "bidirectional": False}, 3),
}
TEXTS = ["The cat says 12", "4", "we met Анна in 영화, 305 times"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def saved(model):
    folder.save(model, path := folder.RUNS / "run")
    return path


@pytest.mark.backends
@pytest.mark.parametrize("task", CASES)
def test_figures_do_not_depend_on_padding(task, monkeypatch):
    make, options, layers = CASES[task]
    model = make(**options)
    together = inspect(model, TEXTS)
    monkeypatch.setattr(batching, "ROWS_PER_BATCH", 1)
    alone = inspect(model, TEXTS)
    assert len(together.layers) == layers
    assert together.layers[0].tokens == together.tokens
    for a, b in zip(together.layers, alone.layers, strict=True):
        assert a.gradient_norm > 0
        figures = [
            (own.gradient_norm, own.gradient_by_distance, own.half_life.sorted) for own in (a, b)
        ]
        assert_close(*figures, 1e-4)
    assert_close(
        *([own.values for own in report.text.passages] for report in (together, alone)), 1e-4
    )


@pytest.mark.parametrize("pooling", ["last", "mean", "max", "attention", "concat"])
def test_a_classifiers_text_shows_its_pooling(pooling):
    model, text = random_classifier(pooling, bidirectional=True), "the film was great"
    outputs = np.asarray(model.encoder(model.encode([text])[0][None]).outputs[0])
    scores = np.exp(outputs @ model.pooling.query.numpy()) if pooling == "attention" else np.ones(4)
    shares = {"last": [0.5, 0, 0, 0.5], "max": np.bincount(outputs.argmax(0), minlength=4) / 8}
    shares["concat"] = (np.add(*shares.values()) + 0.25) / 3
    passage = inspect(model, [text, text * 3]).text.passages[0]
    assert passage.tokens == text.split()
    assert_close(passage.values, list(shares.get(pooling, scores / scores.sum())))


def test_a_language_models_surprise_adds_up_to_its_score():
    model, text = random_language_model("char"), verses(3)
    [passage] = inspect(model, text).text.passages
    assert "".join(passage.tokens) == text
    assert sum(passage.values) == pytest.approx(-model.score([text])[0] / math.log(2), 1e-5)


def test_a_long_text_is_read_in_windows_up_to_the_limit():
    report = inspect(random_language_model("char"), text := verses(100), most_tokens=600)
    assert (report.texts, report.tokens, report.reached_limit) == (3, 768, True)
    assert "".join(token for own in report.text.passages for token in own.tokens) == text[:768]


def test_an_encoder_decoders_text_shows_attention_or_else_surprise():
    model = random_translator()
    [result], [passage] = model.predict("305"), inspect(model, "305").text.passages
    assert (passage.caption, passage.tokens) == (result.text, ["3", "0", "5"])
    assert [part.values for part in passage.parts] == result.attention[:-1]
    model = random_translator("none")
    [result], [passage] = model.predict("305"), inspect(model, "305").text.passages
    assert "".join(passage.tokens) == result.text
    assert 0 < sum(passage.values) < -result.log_probability / math.log(2)


def test_the_page_is_self_contained_and_users_text_stays_text():
    model, attack = random_tagger(), "</span><script>alert(1)</script><img/src=//x>{{7*7}}&amp;"
    history = [Validation(n, n, 0.1, 1 / n, 0.5, 2, 0.25, 9, 1, {"loss": 1 / n}) for n in (1, 2)]
    report = inspect(model, [[attack, "영화", "\x1b[2J"]], history)
    report.text.passages.append(Passage("<object>", ["a"], [1], ['"><iframe>']))
    page = Page(as_html(report, "<video>"))
    assert not page.tags & {"script", "iframe", "object", "video"}
    assert all(address.startswith(("#", "data:image/svg")) for address in page.addresses)
    for text in (attack, "영화", "\\x1b[2J", "<iframe>", "Inside <video>", "25.0%"):
        assert text in page.text


@pytest.mark.parametrize(
    ("make", "name", "content"),
    [
        (random_classifier, "in.txt", "\ufeffthe film\r\n\r\ngreat\r\n"),
        (random_classifier, "in.csv", "id,text,label\n7,the film,bad\n8,great,so-so\n"),
        (random_tagger, "in.conll", "we O\nmet O\n\nАнна B-PER\n"),
        (random_translator, "in.txt", "12\ttwo one\n3\tthree\n"),
    ],
)
def test_the_command_reads_what_predict_and_evaluate_read(make, name, content, zoo_command):
    Path(name).write_bytes(content.encode())
    path = saved(make(bidirectional=False))
    report = json.loads(zoo_command("inspect", path, "--input", name, "--json"))
    assert (report["texts"], report["tokens"]) == (2, 3)
    assert "update" in Page(Path("inspect-run.html").read_text("utf-8")).text


def test_the_command_prints_a_summary(zoo_command):
    model = random_language_model(cell="lstm")
    Path("in.txt").write_text(verses(4), "utf-8")
    arguments = ("inspect", saved(model), "--input", "in.txt")
    summary = zoo_command(*arguments, "--out", "new/page.html").decode()
    [layer] = asdict(inspect(model, verses(4)))["layers"]
    assert f"{layer['coupling']['correlation']:+.3f}" in summary
    assert f"{layer['half_life']['median']:.2f}" in summary
    assert Path("new/page.html").exists()
    with pytest.raises(InputError, match=r"ends in \.html"):
        zoo_command(*arguments, "--out", "in.txt")


def test_nothing_to_read_is_an_error():
    with pytest.raises(InputError, match="no text to inspect"):
        inspect(random_classifier(), ["", " "])
