"""What a server needs of an export, and a stand-in for one."""

import json
from pathlib import Path

from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tests.support import python

# Long-standing core ops with CPU kernels. Check that a server has an op before adding it here.
CORE_OPS = """
AddV2 All Any ArgMax Assert AssignVariableOp BatchMatMulV2 BiasAdd Bitcast BitwiseAnd BroadcastTo
Cast ConcatV2 Const Cumsum DenseBincount DisableCopyOnRead EnsureShape Equal Exp ExpandDims Fill
Floor FloorDiv FloorMod GatherNd GatherV2 Greater GreaterEqual HashTableV2 Identity
InvertPermutation IsFinite Less LessEqual Log LogicalAnd LogicalNot LogicalOr LookupTableFindV2
LookupTableImportV2 LowerBound MatMul Max Maximum Mean MergeV2Checkpoints Min Minimum Mul Neg NoOp
NotEqual OneHot OnesLike Pack Pad PadV2 PartitionedCall Placeholder Prod Range ReadVariableOp
RealDiv ReduceJoin Relu Reshape RestoreV2 Roll Rsqrt SaveV2 Select SelectV2 Shape ShardedFilename
Sigmoid Sign Size Softmax Split Squeeze StatefulPartitionedCall StatelessIf StatelessWhile
StaticRegexFullMatch StaticRegexReplace StopGradient StridedSlice StringJoin StringLength
StringSplitV2 Sub Substr Sum Tanh TensorListConcatV2 TensorListReserve TensorListSetItem
TensorListStack TensorScatterAdd TensorScatterUpdate Tile TopKV2 Transpose UnicodeDecode
UnicodeEncode Unique Unpack UnsortedSegmentMax UpperBound VarHandleOp Where While ZerosLike
"""


def unusual_ops(path):
    """The ops of an export, its function library included, that a server might lack."""
    saved = SavedModel.FromString((path / "saved_model.pb").read_bytes())
    graph = saved.meta_graphs[0].graph_def
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
    used = {"XLA" if node.attr["_XlaMustCompile"].b else node.op for node in nodes}
    return used - set(CORE_OPS.split())


def serve(requests):
    """For each export's path, the replies to its (signature, inputs) pairs, in a new process."""
    client = Path(__file__).with_name("session_client.py")
    served = python(client, stdin=json.dumps({str(path): own for path, own in requests.items()}))
    assert served.returncode == 0, served.stderr
    return {Path(path): replies for path, replies in json.loads(served.stdout).items()}
