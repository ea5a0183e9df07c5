from itertools import permutations

import pytest

from tasks import sentiment
from zoo import InputError
from zoo.analysis.comparison import Entry, Run, chance_of_clear_lead, conclude
from zoo.analysis.plan import Plan, label, typed, variants
from zoo.analysis.verdict import as_text
from zoo.training.history import Validation


def entry(name, width, *scores):
    runs = [Run(n, s, 1, None, 1, "finished", "", [(1, s), (2, s)]) for n, s in enumerate(scores)]
    return Entry.of(name, {}, width, 1, runs)


def concluded(*full, narrowed=(), metric="loss"):
    return conclude("task", metric, 1, 1, list(full), list(narrowed))


def test_the_published_figures_split_as_published():
    lstm, gru = (
        entry("lstm", 325, 1.6737, 1.6776, 1.6785),
        entry("gru", 381, 1.6276, 1.6449, 1.6503),
    )
    found = concluded(gru, lstm, narrowed=[entry("gru", 325, 1.6498, 1.6611, 1.6624)])
    [split] = found.splits
    assert (found.winner, split.name, split.over) == ("gru", "gru", "lstm")
    assert (split.structure.gain, split.width.gain) == pytest.approx((0.0165, 0.0162))
    assert (split.overlap, split.structure.overlap, split.width.overlap) == (False, False, True)
    assert split.structure_share == pytest.approx(165 / 327)
    assert "apart 10% of the time" in as_text(found)


def test_parts_that_pull_apart_have_no_shares():
    found = concluded(entry("a", 1, 5), entry("b", 2, 4), narrowed=[entry("b", 1, 6)])
    assert found.splits[0].structure_share is None
    assert "structure gives -1.0000" in as_text(found)


@pytest.mark.parametrize(
    ("scores", "metric", "winner"),
    [
        ([(1, 2, 3), (4, 5, 6)], "loss", "0"),
        ([(1, 2, 3), (4, 5, 6)], "token_error", "0"),
        ([(1, 2, 3), (4, 5, 6)], "f1", "1"),
        ([(1, 2, 4), (4, 5, 6)], "loss", None),
        ([(1, 2), (8, 9)], "loss", None),
        ([(1, 2, 3), (4, 5, 6), (2.5, 8, 9)], "loss", None),
        ([(1, 2, 3), (4, 5, 6), (5, 8, 9)], "loss", "0"),
    ],
)
def test_a_winner_needs_three_seeds_and_a_range_of_its_own(scores, metric, winner):
    found = concluded(*(entry(str(n), 1, *own) for n, own in enumerate(scores)), metric=metric)
    assert found.winner == winner
    assert ("No winner" in as_text(found)) == (winner is None)


@pytest.mark.parametrize(("count", "seeds"), [(2, 1), (2, 3), (2, 4), (3, 2), (4, 2)])
def test_the_chance_of_a_clear_lead_by_brute_force(count, seeds):
    orders = set(permutations(list(range(count)) * seeds))
    clear = sum(len(set(order[:seeds])) == 1 for order in orders)
    assert chance_of_clear_lead(count, seeds) == pytest.approx(clear / len(orders))


def test_a_run_scores_its_best_validation_and_its_speed_leaves_out_pauses():
    points = [(10, 0.9, 60), (20, 0.4, 2), (30, 0.6, 2.5), (40, 0.7, 900)]
    history = [Validation(n, 0, 0, 0, 0, 0, 0, 100, t, {"loss": loss}) for n, loss, t in points]
    run = Run.of("loss", history, {}, 0, "finished", "")
    assert (run.score, run.best_step, run.tokens_per_second) == (0.4, 20, 40)


def labels(given=None, **plan):
    return list(map(label, variants(Plan(**plan), sentiment.Options, given or {})))


def test_a_cell_takes_only_its_own_options():
    found = labels({"forget_bias": 0}, cells=["lstm", "gru"], vary={"reset-gate": []})
    assert found == ["lstm", "gru, no-reset-gate", "gru, reset-gate"]


def test_values_are_typed_or_else_all_that_there_are():
    assert typed(["2", ".5", "True", "dense", "3e-4"]) == [2, 0.5, True, "dense", 3e-4]
    assert len(labels(vary={"skip": [], "layers": [1, 2, 2]})) == 4 * 2


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"cells": ["gru", "gru"]}, "nothing to compare"),
        ({"cells": ["gru", "lsmt"]}, "unknown cell 'lsmt'"),
        ({"vary": {"tokens": []}}, "cannot vary tokens.*bidirectional"),
        ({"vary": {"layers": []}}, "needs values"),
        ({"vary": {"layers": ["two"]}}, "valid integer"),
        ({"vary": {"depth": [1, 2]}}, "vary layers"),
        ({"vary": {"coupled": []}}, "--coupled does not apply to gru"),
        ({"vary": {"layers": [*range(1, 20)], "pooling": []}}, "over 64 variants"),
    ],
)
def test_a_plan_that_cannot_be_meant_is_refused(plan, message):
    with pytest.raises(InputError, match=message):
        labels(**plan)
