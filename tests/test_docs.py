import re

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
PAGES += ["inspecting", "comparing"]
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
