import pytest

from tasks import language_model, sentiment, seq2seq, tagging
from tasks.command import read_recipe
from tests.support import ROOT

TASKS = dict.fromkeys(["imdb", "nsmc", "sst2"], sentiment)
TASKS |= dict.fromkeys(["ptb", "shakespeare"], language_model)
TASKS |= dict.fromkeys(["conll2003", "conll2003-vectors", "ewt", "wnut17"], tagging)
TASKS |= dict.fromkeys(["babi", "cmudict", "multi30k"], seq2seq)

COMPARISON = ROOT / "recipes/gru-vs-lstm.toml"  # read in test_compare.py


@pytest.mark.parametrize(
    "recipe", sorted(set(ROOT.glob("recipes/*.toml")) - {COMPARISON}), ids=lambda path: path.name
)
def test_recipes_are_valid(recipe):
    options = TASKS[recipe.stem].Options
    assert options(**read_recipe(recipe, options)) != options()
