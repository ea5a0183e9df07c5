from types import SimpleNamespace

import keras
import numpy as np
import pytest

import zoo
from tests.support import ON_JAX, assert_close, countdowns, log_softmax, random_translator
from zoo import runtime
from zoo.data.pairs import as_pairs
from zoo.heads.seq2seq.objective import Translating
from zoo.serving import folder
from zoo.text.vocabulary import END, PAD, UNKNOWN

PAIRS = as_pairs(countdowns(6), "")
QUIET = {"dropout": 0, "token_dropout": 0}


@pytest.mark.parametrize("cores", [1, 2])
def test_the_loss_is_smoothed_cross_entropy_over_real_tokens(monkeypatch, cores):
    monkeypatch.setattr(runtime.backend(), "side_by_side", lambda: cores)
    model = random_translator(**QUIET)
    objective = Translating(model, PAIRS, PAIRS, 6, samples=0, smoothing=0.2, epochs=1)
    [(batch, _)] = objective.epoch(np.random.default_rng(0))
    table = model.network.embedding.table.numpy()
    rows = {f"{name}_rows": table[batch[name]] for name in objective.lookups}
    loss, _ = objective.loss(keras.tree.map_structure(keras.ops.array, batch | rows))
    is_real = batch["targets"] > PAD
    scores = log_softmax(model.keras_model([batch["source"], batch["previous"]]))[is_real]
    wanted = 0.8 * np.eye(len(table))[batch["targets"][is_real]] + 0.2 / len(table)
    assert_close(loss, -(wanted * scores).sum(axis=1).mean())
    assert np.all(batch["previous"][:, 0] == END)
    assert np.all((batch["previous"][:, 1:] == batch["targets"][:, :-1])[is_real[:, 1:]])


def test_a_source_token_that_occurs_once_sometimes_trains_the_unknown_token():
    model, pairs = random_translator(), as_pairs([("001", "a")], "")
    objective, random = Translating(model, pairs, pairs, 1, 0, 0, 1), np.random.default_rng(0)
    seen = {tuple(next(objective.epoch(random))[0]["source"][0]) for _ in range(20)}
    zero, one = model.tokenizer.encode("01")
    assert seen == {(zero, zero, one), (zero, zero, UNKNOWN)}


def test_a_uniform_model_has_the_loss_of_its_vocabulary_size():
    model = random_translator()
    for weight in (model.network.embedding.table, model.network.readout.biases[0]):
        weight.assign(np.zeros(weight.shape))
    assert_close(model.measure(PAIRS)["loss"], np.log(model.target_tokenizer.size))


def test_it_survives_its_folder_and_a_keras_file():
    model = random_translator("additive", "subword", cell="highway", skip="highway")
    folder.save(model, path := folder.RUNS / "model")
    loaded = zoo.load(path)
    assert loaded.predict(PAIRS.sources) == model.predict(PAIRS.sources)
    assert_close(loaded.embed(["", "012"])[1], model.embed("012")[0])
    model.keras_model.save("model.keras")
    ids = [np.array([[3, 4, 0]]), np.array([[END, 5]])]
    assert_close(keras.saving.load_model("model.keras")(ids), model.keras_model(ids))


@pytest.mark.backends
@pytest.mark.skipif(not ON_JAX, reason="only XLA compiles each shape")
def test_decoding_compiles_few_shapes(monkeypatch):
    model, shapes = random_translator(), set()

    def record(batch):
        shapes.add(tuple(array.shape for array in batch.values()))
        raise NotImplementedError

    backend = SimpleNamespace(**vars(runtime.backend()) | {"traced": lambda *_: record})
    monkeypatch.setattr(runtime, "backend", lambda: backend)
    for count in range(1, 33):
        for length in range(1, 33):
            with pytest.raises(NotImplementedError):
                model.predict(["1" * length] * count, max_tokens=1000)
    assert len(shapes) == len([1, 8, 12, 16, 24, 32]) ** 2
