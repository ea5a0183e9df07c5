import re

import pytest

from tests.support import ROOT, random_classifier
from zoo.serving import folder


@pytest.mark.parametrize(
    "page", ["README.md", "docs/layers.md", "docs/sentiment.md", "docs/serving.md"]
)
def test_python_examples_run(page):
    with folder.claimed(None, "my-run") as path:
        folder.save(random_classifier(), path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        exec(example, {})
