import keras
import numpy as np
import pytest

from tests.support import assert_close, gradients, random_classifier, reviews
from zoo.data.labelled import read_labelled
from zoo.heads.sentiment.objective import Classification
from zoo.options import TableOptions, TrainingOptions
from zoo.training.optimizer import learning_rate
from zoo.training.step import TrainStep

pytestmark = pytest.mark.backends


def objective_of(batch_size=6, **options):
    model = random_classifier("mean", **{"dropout": 0, "token_dropout": 0} | options)
    data = read_labelled(reviews(6, labels=model.labels), TableOptions())
    return Classification(model, data, data, batch_size)


def first_batch(objective):
    return next(objective.epoch(np.random.default_rng(0)))[0]


@pytest.mark.parametrize(("dense_updates", "ngrams"), [(False, 1), (False, 3), (True, 1)])
def test_steps_equal_stock_adamw_on_dense_gradients(dense_updates, ngrams):
    ours, stock = objective_of(ngrams=ngrams), objective_of(ngrams=ngrams)
    options = TrainingOptions(
        clip_norm=0.05, weight_decay=0.5, embedding_rate=1, dense_updates=dense_updates
    )
    step, batch = TrainStep(ours, options), first_batch(ours)
    weights, start = stock.model.trainable_weights, ours.model.get_weights()[0]
    optimizer = keras.optimizers.AdamW(0.01, 0.5, epsilon=1e-8, global_clipnorm=0.05)
    optimizer.exclude_from_weight_decay([w for w in weights if len(w.shape) == 1])
    for _ in range(3):
        loss, (_, dense) = gradients(stock.model, lambda: stock.loss(batch)[0])
        dense = [np.asarray(gradient * keras.ops.ones(())) for gradient in dense]
        norm = np.sqrt(sum(np.sum(gradient**2) for gradient in dense))
        assert norm > options.clip_norm
        assert_close(step(batch, 0.01), [loss, norm], 1e-3)
        optimizer.apply([keras.ops.array(gradient) for gradient in dense], weights)
    (table, *others), (stock_table, *stock_others) = (o.model.get_weights() for o in (ours, stock))
    assert_close(others, stock_others, 5e-4)
    if not dense_updates:
        unused = np.setdiff1d(np.arange(1, len(table)), batch["ids"])
        assert len(unused)
        stock_table[unused] = start[unused] * (1 - 0.01 * 0.5) ** 3
    assert_close(table[1:], stock_table[1:], 5e-4)


def test_the_rows_that_fill_a_last_batch_do_not_count():
    objective = objective_of(batch_size=4)
    batch = min(
        (b for b, _ in objective.epoch(np.random.default_rng(0))),
        key=lambda b: b["ids"].any(1).sum(),
    )
    logits = np.asarray(objective.model(batch["ids"][:2]))
    losses = np.log(np.exp(logits).sum(1)) - logits[[0, 1], batch["targets"][:2]]
    assert_close(objective.loss(batch)[0], losses.mean())


@pytest.mark.parametrize(
    "rate", ["dropout", "token_dropout", "embedding_dropout", "weight_drop", "zoneout"]
)
def test_each_step_draws_new_masks(rate):
    objective = objective_of(**{rate: 0.5})
    step, batch = TrainStep(objective, TrainingOptions()), first_batch(objective)
    assert len({step(batch, 0.0) for _ in range(3)}) == 3


@pytest.mark.parametrize(
    ("schedule", "quarter", "end"), [("linear", 0.75, 0), ("cosine", 0.854, 0), ("constant", 1, 1)]
)
def test_schedules_rise_and_then_fall(schedule, quarter, end):
    options = TrainingOptions(learning_rate=1, schedule=schedule)
    rates = [learning_rate(options, step, 4_000) for step in (100, 200, 1_150, 4_000)]
    assert rates == pytest.approx([0.5, 1, quarter, end], abs=1e-3)
    assert learning_rate(options, 1, 1) == 1


def test_an_adversarial_step_adds_the_loss_of_the_worst_nearby_vectors():
    objective = objective_of()
    batch, embedding = first_batch(objective), objective.embeddings["ids"]

    def at(shift):
        with embedding.supplying(shift + vectors):
            return objective.loss(batch)[0]

    vectors = embedding.get_weights()[0][batch["ids"]] * (batch["ids"] > 0)[..., None]
    loss, ([slope], clean) = gradients(objective.model, at, 0 * vectors)
    shift = np.stack(
        [
            0.1 * np.linalg.norm(v) * s / np.linalg.norm(s)
            for v, s in zip(vectors, np.asarray(slope), strict=True)
        ]
    )
    worse, ([worse_slope], moved) = gradients(objective.model, at, shift)
    table = np.zeros(embedding.table.shape)
    np.add.at(table, batch["ids"], slope + worse_slope)
    dense = [a + b for a, b in zip(clean[1:], moved[1:], strict=True)]
    norm = np.sqrt(sum(np.sum(gradient**2) for gradient in [table, *dense]))
    assert worse > loss
    assert_close(TrainStep(objective, TrainingOptions(adversarial=0.1))(batch, 0.0), [loss, norm])
