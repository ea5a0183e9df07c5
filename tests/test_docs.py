import re
import shlex

import pytest

from tests.support import (
    ROOT,
    random_classifier,
    random_language_model,
    random_tagger,
    random_translator,
)
from zoo.serving import folder

PAGES = ["layers", "sentiment", "tagging", "language_model", "seq2seq", "serving"]
PAGES += ["inspecting", "comparing", "pretrained"]
MODELS = {"my-run": random_classifier, "ner": random_tagger, "bard": random_language_model}
MODELS["french"] = random_translator


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_python_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    for name, make in MODELS.items():
        if name in "".join(examples):
            folder.save(make(), folder.RUNS / name)
    assert examples
    for example in examples:
        exec(example, {})


def test_the_readmes_commands_print_what_it_shows(zoo_command):
    [shown] = re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    for command, output in re.findall(r"\$ rnn-zoo (.*)\n([^$]*)", shown):
        assert zoo_command(*shlex.split(command, comments=True)).decode() == output


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in titles
            ]
