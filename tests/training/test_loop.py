import math
import signal
from pathlib import Path

import pytest

from tests.support import assert_close
from tests.training.test_step import objective_of
from zoo import InputError
from zoo.options import TrainingOptions
from zoo.training.history import read_history
from zoo.training.interruption import Interruption
from zoo.training.loop import Loop

pytestmark = pytest.mark.backends


def run(scores, **options):
    """Trains with scripted validations, and returns the weights that each one saw."""
    objective, seen, stop = objective_of(), [], Interruption()

    def validate():
        seen.append(objective.model.get_weights())
        if (score := scores[len(seen) - 1]) is signal.SIGINT:
            stop.signal, score = score, 0.0
        return {"loss": 1 - score, "accuracy": score, "macro_f1": score}

    objective.validate = validate
    best, ending = Loop(objective, TrainingOptions(eval_every=2, **options), Path()).fit(stop)
    assert (ending == "interrupted") == (scores[-1] is signal.SIGINT)
    return best, read_history(Path()), seen, objective.model.get_weights()


def test_stops_early_and_keeps_the_best_weights():
    best, history, seen, final = run([0.1, 0.5, 0.4, 0.7, 0.6, 0.6, 0.9], epochs=50, patience=2)
    assert [moment.step for moment in history] == [2, 4, 6, 8, 10, 12]
    assert best.step == 8
    assert_close(final, seen[3], 0)
    assert (final[1] != seen[-1][1]).any()


def test_the_last_step_is_validated():
    best, history, _, _ = run([0.1, 0.2, 0.3], epochs=50, max_steps=5)
    assert [moment.step for moment in history] == [2, 4, 5]
    assert best == history[-1]


@pytest.mark.parametrize("trouble", [math.nan, signal.SIGINT])
def test_divergence_and_ctrl_c_keep_the_best_weights(trouble):
    best, _, seen, final = run([0.5, trouble], epochs=50)
    assert best.step == 2
    assert_close(final, seen[0], 0)


def test_divergence_before_any_validation_says_what_to_change():
    with pytest.raises(InputError, match="lower --learning-rate"):
        run([math.nan], epochs=50)
