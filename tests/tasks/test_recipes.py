import gzip
import re
from pathlib import Path

import pytest

from benchmarks.catalogue import RUNS
from tasks.command import read_recipe
from tasks.compare import TASKS
from tests.support import ROOT, countdowns, python

COMPARISON = ROOT / "recipes/gru-vs-lstm.toml"  # read in test_compare.py


@pytest.mark.parametrize(
    "recipe", sorted(set(ROOT.glob("recipes/*.toml")) - {COMPARISON}), ids=lambda path: path.name
)
def test_recipes_are_valid_and_can_be_rerun(recipe):
    run = RUNS[recipe.stem]
    options = TASKS[run.task].options_type
    assert options(**read_recipe(recipe, options) | run.files) != options(**run.files)


def test_the_benchmark_reruns_a_recipe_from_a_data_folder():
    Path("tatoeba_fra").mkdir()
    pairs = "".join("{}\t{}\n".format(*pair) for pair in countdowns(200))
    Path(RUNS["translate-en-fr"].files["train"]).write_bytes(gzip.compress(pairs.encode()))
    small = "--max-steps 1 --units 4 --layers 1 --no-bidirectional --max-tokens 2"
    run = python("-m", "benchmarks.recipe", "translate-en-fr", ".", *small.split())
    assert re.search(r"\| translate-en-fr \| [\d.]+ \(test\) \|", run.stdout), run.stderr
