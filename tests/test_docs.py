import re

import pytest

from tests.support import ROOT, random_classifier, random_language_model
from zoo.serving import folder

PAGES = ["layers", "sentiment", "language_model", "serving"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_python_examples_run(page):
    for name, model in (("my-run", random_classifier()), ("bard", random_language_model())):
        with folder.claimed(None, name) as path:
            folder.save(model, path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        exec(example, {})
