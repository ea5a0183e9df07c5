"""The benchmarks' classifier on ONNX Runtime's fused LSTM and GRU, with our weights."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from benchmarks.speed.harness import seconds
from zoo.data.batching import inference_batches, pad
from zoo.parsing import parse_json
from zoo.serving.folder import TOKENIZER
from zoo.text.tokenizer import Tokenizer, TokenizerConfig

GATES = {"gru": [0, 1, 2], "lstm": [0, 3, 1, 2]}
"""Keras's blocks in ONNX's order."""


def graph(shape, weights):
    """One bidirectional layer with max pooling. `weights` are in Keras's order and layout."""

    def reordered(values):
        blocks = np.split(values, len(GATES[shape.cell]), axis=-1)
        return np.concatenate([blocks[index] for index in GATES[shape.cell]], axis=-1)

    table, *cells, kernel, bias = weights
    inputs, recurrents, biases = (reordered(np.stack(cells[start::3])) for start in range(3))
    if shape.cell == "lstm":
        biases = np.stack([biases, 0 * biases], axis=1)
    constants = {
        "table": table,
        "W": inputs.mT,
        "R": recurrents.mT,
        "B": biases.reshape(2, -1),
        "kernel": kernel,
        "bias": bias,
        "lowest": np.float32(-1e9),
        "zero": np.int32(0),
        "axes": np.array([1, 3]),
    }
    own = {"linear_before_reset": 1} if shape.cell == "gru" else {}
    layer = {"hidden_size": shape.units, "direction": "bidirectional", **own}
    nodes = [
        helper.make_node("Gather", ["table", "ids"], ["vectors"]),
        helper.make_node(shape.cell.upper(), ["vectors", "W", "R", "B", "lengths"], ["y"], **layer),
        helper.make_node("Equal", ["ids", "zero"], ["is_padding"]),
        helper.make_node("Where", ["is_padding", "lowest", "real"], ["penalty"]),
        helper.make_node("Unsqueeze", ["penalty", "axes"], ["spread"]),
        helper.make_node("Add", ["y", "spread"], ["masked"]),
        helper.make_node("ReduceMax", ["masked"], ["highest"], axes=[0], keepdims=0),
        helper.make_node("Transpose", ["highest"], ["by_row"], perm=[1, 0, 2]),
        helper.make_node("Flatten", ["by_row"], ["pooled"]),
        helper.make_node("Gemm", ["pooled", "kernel", "bias"], ["logits"]),
    ]
    constants["real"] = np.float32(0)
    given = [
        helper.make_tensor_value_info("ids", TensorProto.INT32, ["time", "batch"]),
        helper.make_tensor_value_info("lengths", TensorProto.INT32, ["batch"]),
    ]
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", shape.outputs])
    stored = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    whole = helper.make_graph(nodes, "classifier", given, [logits], stored)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def classifying(setting, shape, weights, folder, cases, expected):
    """`setting`: the threads of one batch, and the batches at a time."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setting[0]
    session = onnxruntime.InferenceSession(
        graph(shape, weights).SerializeToString(), options, ["CPUExecutionProvider"]
    )
    tokenizer = Tokenizer(parse_json(TokenizerConfig, (folder / TOKENIZER).read_bytes()))
    pool = ThreadPoolExecutor(setting[1])

    def logits(rows):
        lengths = np.array(list(map(len, rows)), np.int32)
        ids = pad(rows, len(rows), lengths.max()).T.copy()
        return session.run(None, {"ids": ids, "lengths": lengths})[0]

    def classify(texts):
        sequences = list(map(tokenizer.encode, texts))
        batches = [[sequences[i] for i in own] for own in inference_batches([*map(len, sequences)])]
        return [own.argmax(1) for own in (pool.map if len(batches) > 1 else map)(logits, batches)]

    texts, wanted = expected
    np.testing.assert_allclose(logits(list(map(tokenizer.encode, texts))), wanted, atol=1e-4)
    return {name: seconds(lambda own=own: classify(own)) for name, own in cases.items()}
