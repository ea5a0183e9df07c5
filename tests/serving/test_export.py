import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tests.support import assert_close, probabilities, python, random_classifier, reviews
from zoo.heads.sentiment.predictor import Classifier
from zoo.options import EncoderOptions
from zoo.serving.export import export

MODELS = {
    "rnn": {"tokens": "space", "pooling": "last", "skip": "residual"},
    "lstm": {"tokens": "subword", "pooling": "concat", "layer_norm": True, "zoneout": 0.1},
    "gru": {"tokens": "word", "pooling": "max", "bidirectional": True, "weight_drop": 0.1},
    "highway": {"tokens": "char", "ngrams": 3, "pooling": "attention", "skip": "highway"},
    "residual": {"pooling": "mean", "layers": 2, "skip": "dense"},
    "mingru": {},
}
REQUESTS = [
    ["A GREAT film!", "", "nai\u0308ve \u110b\u1167\u11bc\u1112\u116a 好", "x" * 1_000_000],
    ["", ""],
    [],
    ["plot " * 200_000] + [text for text, _ in reviews(600)],
]

# Long-standing core ops with CPU kernels. Check that a server has an op before adding it here.
CORE_OPS = """
AddV2 Any ArgMax AssignVariableOp BatchMatMulV2 BiasAdd BroadcastTo Cast ConcatV2 Const Cumsum
DenseBincount DisableCopyOnRead Equal Exp ExpandDims Fill FloorDiv GatherNd GatherV2 Greater
GreaterEqual HashTableV2 Identity InvertPermutation Less LessEqual LogicalAnd LookupTableFindV2
LookupTableImportV2 LowerBound MatMul Max Maximum Mean MergeV2Checkpoints Minimum Mul Neg NoOp
NotEqual OneHot Pack Pad PadV2 Placeholder Prod Range ReadVariableOp RealDiv Reshape RestoreV2 Rsqrt
SaveV2 Select SelectV2 Shape ShardedFilename Sigmoid Size Softmax Split Squeeze
StatefulPartitionedCall StatelessWhile StaticRegexFullMatch StaticRegexReplace StridedSlice
StringJoin StringLength StringSplitV2 Sub Substr Sum Tanh TensorListConcatV2 TensorListReserve
TensorListSetItem TensorListStack TensorScatterUpdate Tile TopKV2 Transpose UnicodeDecode
UnicodeEncode Unique Unpack VarHandleOp Where While ZerosLike
"""


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    models = {cell: random_classifier(cell=cell, max_length=200, **o) for cell, o in MODELS.items()}
    paths = {cell: export(model, tmp_path_factory.mktemp(cell)) for cell, model in models.items()}
    client = Path(__file__).with_name("session_client.py")
    served = python(client, stdin=json.dumps({str(path): REQUESTS for path in paths.values()}))
    assert served.returncode == 0, served.stderr
    answers = json.loads(served.stdout)
    return {cell: (models[cell], path, answers[str(path)]) for cell, path in paths.items()}


@pytest.mark.parametrize("cell", MODELS)
def test_a_server_answers_as_python_does(exports, cell):
    model, _, answers = exports[cell]
    for texts, answer in zip(REQUESTS, answers, strict=True):
        assert answer["label"] == [result.label for result in model.predict(texts)]
        assert answer["labels"] == [model.labels] * len(texts)
        assert_close(np.array(answer["probabilities"]), probabilities(model, texts))


@pytest.mark.parametrize("cell", MODELS)
def test_only_core_ops_are_used(exports, cell):
    graph = (
        SavedModel.FromString((exports[cell][1] / "saved_model.pb").read_bytes())
        .meta_graphs[0]
        .graph_def
    )
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
    assert {node.op for node in nodes} - set(CORE_OPS.split()) == set()
    assert not any(node.attr["_XlaMustCompile"].b for node in nodes)


def test_versions_count_up_and_weights_are_stored_once():
    small = random_classifier()
    model = Classifier(small.tokenizer, EncoderOptions(units=512), small.head)
    Path("out/7").mkdir(parents=True)
    path = export(model, "out")
    assert sorted(Path("out").iterdir()) == [Path("out/7"), Path("out/8")]
    size = sum(file.stat().st_size for file in path.rglob("*"))
    assert 0 < size - 4 * model.keras_model.count_params() < 1_000_000
    served = tf.saved_model.load(str(path)).signatures["serving_default"](text=tf.constant(["a"]))
    assert_close(served["probabilities"], probabilities(model, ["a"]))
