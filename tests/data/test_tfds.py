"""Made-up examples under the installed builders' own features. Nothing here reaches a network."""

import functools
import http.server
import json
import re
import socket
import threading
from pathlib import Path

import conllu
import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.core.dataset_builders.conll.conllu_dataset_builder import (
    get_conllu_example,
)

from tasks.compare import TASKS
from tests.support import python, reviews, sightings, verses
from zoo import InputError
from zoo.data.labelled import read_labelled
from zoo.data.tagged import read_tagged
from zoo.data.tfds import with_splits
from zoo.options import TableOptions, TaggedOptions

REVIEWS, SENTENCES = reviews(20, labels=(0, 1)), sightings(20)


@pytest.fixture(autouse=True)
def only_loopback(tmp_path, monkeypatch):
    resolve = socket.getaddrinfo

    def refuse_others(host, *arguments, **options):
        assert host == "127.0.0.1", f"tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", refuse_others)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))


def prepare(name, **splits):
    """Writes these examples where the real builder would have written its own."""
    real = tfds.builder(name, data_dir="tfds")
    info = tfds.core.DatasetInfo(
        builder=real, features=real.info.features, supervised_keys=real.info.supervised_keys
    )
    info.set_file_format("tfrecord")
    Path(real.data_dir).mkdir(parents=True)
    writer = tfds.core.SequentialWriter(info, max_examples_per_shard=1_000)
    writer.initialize_splits(list(splits))
    writer.add_examples(splits)
    writer.close_all()
    assert real.is_prepared()


def task_on(task, name, **options):
    return TASKS[task].read(TASKS[task].options_type(train=f"tfds:{name}", **options))


@pytest.mark.parametrize(
    ("name", "text", "others", "classes"),
    [
        ("imdb_reviews", "text", {}, ["neg", "pos"]),
        ("yelp_polarity_reviews", "text", {}, ["1", "2"]),
        ("ag_news_subset", "description", {"title": "News"}, ["World", "Sports"]),
    ],
)
def test_a_classifier_holds_out_what_a_data_set_lacks(name, text, others, classes):
    rows = [{text: own, "label": label, **others} for own, label in REVIEWS]
    prepare(name, train=rows, test=rows[:4])
    task = task_on("sentiment", name)
    assert task.counts() == {"train": 18, "valid": 2, "test": 4}
    assert list(task.splits["test"]) == [(own, classes[label]) for own, label in REVIEWS[:4]]


def test_examples_labelled_minus_one_are_never_used():
    rows = [{"sentence": own, "label": label, "idx": 7} for own, label in REVIEWS]
    hidden = [row | {"label": -1} for row in rows]
    prepare("glue/sst2", train=rows + hidden[:3], validation=rows[:6], test=hidden)
    task = task_on("sentiment", "glue/sst2")
    assert (task.counts(), task.labels) == ({"train": 20, "valid": 6}, ["negative", "positive"])
    assert "less 3 without a label" in task.origin()
    assert len(read_labelled("tfds:glue/sst2", TableOptions())) == 6
    assert len(read_labelled("tfds:glue/sst2:train[:50%]", TableOptions())) in (11, 12)
    given = {"train": "tfds:glue/sst2:validation", "valid": None, "test": None}
    assert with_splits(given) == given
    with pytest.raises(InputError, match="no labelled text"):
        read_labelled("tfds:glue/sst2:test", TableOptions())
    with pytest.raises(InputError, match=r"no split 'dev'.* train, "):
        read_labelled("tfds:glue/sst2:dev", TableOptions())


@pytest.mark.parametrize(
    ("name", "valid", "row"),
    [
        (
            "conll2003",
            "dev",
            lambda tags: {"ner": tags, "pos": [0] * len(tags), "chunks": [0] * len(tags)},
        ),
        (
            "wikiann/en",
            "validation",
            lambda tags: {"tags": tags, "langs": ["en"] * len(tags), "spans": []},
        ),
    ],
)
def test_a_tagger_takes_the_named_entities(name, valid, row):
    rows = [{"tokens": tokens, **row(tags)} for tokens, tags in [*SENTENCES, ([], [])]]
    prepare(name, train=rows, test=rows[:2], **{valid: rows[:3]})
    task = task_on("tagging", name)
    assert task.counts() == {"train": 20, "valid": 3, "test": 2}
    assert list(task.splits["train"]) == SENTENCES


def test_a_treebank_gives_what_its_file_gives():
    lines = [
        "1-2 don't _ _ _ _ _",
        "1 do do AUX VBP _ 0",
        "2 n't not PART RB _ 1",
        "2.1 go go VERB VB _ _",
    ]
    text = "# sent_id = a\n" + "".join(
        "\t".join([*line.split(), "_", "_", "_"]) + "\n" for line in lines
    )
    Path("in.conllu").write_text(text + "\n")
    name = "universal_dependencies/en_ewt"
    [sentence] = conllu.parse(text)
    row = get_conllu_example(sentence, 0, tfds.builder(name).builder_config.features)
    prepare(name, dev=[row])
    for column in (None, "xpos"):
        found, expected = (
            read_tagged(own, TaggedOptions(tag_column=column))
            for own in (f"tfds:{name}", "in.conllu")
        )
        assert (list(found), found.conllu_column) == (list(expected), expected.conllu_column)


def test_a_language_model_reads_one_long_example_or_many_short_ones():
    prepare(
        "tiny_shakespeare",
        **{split: [{"text": verses(9)}] for split in ("train", "validation", "test")},
    )
    counts = task_on("language_model", "tiny_shakespeare", tokens="char").counts()
    assert counts == dict.fromkeys(["train", "valid", "test"], len(verses(9)))

    lines = [{"text": "one two three"}] * 100
    prepare("lm1b", train=lines, test=lines[:5])
    task = task_on("language_model", "lm1b", tokens="word", train_characters=13 * 50)
    assert task.counts() == {"train": 45 * 4, "valid": 5 * 4, "test": 5 * 4}


def test_a_translator_goes_the_way_that_the_config_says():
    rows = [{"pt": f"olá {number}", "en": f"hello {number}"} for number in range(9)]
    prepare(name := "ted_hrlr_translate/pt_to_en", train=rows, validation=rows[:2], test=rows[:1])
    assert list(task_on("seq2seq", name).splits["test"]) == [("olá 0", "hello 0")]
    assert list(task_on("seq2seq", name, source_column="en").splits["test"]) == [
        ("hello 0", "olá 0")
    ]


class LoopbackReviews(tfds.core.GeneratorBasedBuilder):
    VERSION, url = tfds.core.Version("1.0.0"), None

    def _info(self):
        features = {
            "opinion": tfds.features.Text(),
            "mood": tfds.features.ClassLabel(names=["sad", "glad"]),
            "id": tfds.features.Text(),
        }
        return self.dataset_info_from_configs(features=tfds.features.FeaturesDict(features))

    def _split_generators(self, dl_manager):
        return {"train": self._generate_examples(dl_manager.download(self.url))}

    def _generate_examples(self, path):
        for number, line in enumerate(path.read_text().splitlines()):
            yield number, {"opinion": line, "mood": number % 2, "id": str(number)}


def test_any_other_data_set_is_downloaded_and_read_by_the_column_options(monkeypatch, capsys):
    Path("served.txt").write_text("awful\ngreat\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path.cwd())
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(
            LoopbackReviews, "url", f"http://127.0.0.1:{server.server_port}/served.txt"
        )
        columns = TableOptions(text_column="opinion", label_column="mood")
        examples = read_labelled("tfds:loopback_reviews:train", columns)
        server.shutdown()
    assert sorted(examples) == [("awful", "sad"), ("great", "glad")]
    assert Path("tfds/loopback_reviews/1.0.0").is_dir()
    assert capsys.readouterr().out == ""


def test_without_a_connection_it_gives_up_after_two_tries(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(LoopbackReviews, "url", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        tries, resolve = [], socket.getaddrinfo
        monkeypatch.setattr(socket, "getaddrinfo", lambda *own: tries.append(own) or resolve(*own))
        with pytest.raises(InputError, match=r"^cannot download tfds:loopback_reviews from http"):
            task_on("sentiment", "loopback_reviews")
    assert len(tries) == 2


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match=r"did you mean tfds:imdb_reviews\?"):
        task_on("sentiment", "imdb_review")


def test_the_command_trains_and_says_nothing_alarming():
    rows = [{"text": own, "label": label} for own, label in REVIEWS]
    prepare("imdb_reviews", train=rows, test=rows[:4])
    run = python(
        "-m", "tasks.sentiment", "--train", "tfds:imdb_reviews", "--max-steps", 2, "--json"
    )
    assert json.loads(run.stdout)["examples"] == {"train": 18, "valid": 2, "test": 4}
    assert re.findall(r".*(?:WARNING|Warning|[IEW]0000).*", run.stderr) == []
