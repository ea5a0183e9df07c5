"""Answers requests as TensorFlow Serving would: through the session loader, without `zoo`."""

import json
import sys

sys.modules["zoo"] = None
import tensorflow as tf  # noqa: E402

answers = {}
for path, requests in json.load(sys.stdin).items():
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.loader.load(session, ["serve"], path)
        signature = graph.signature_def["serving_default"]
        fetches = {name: output.name for name, output in signature.outputs.items()}
        replies = [session.run(fetches, {signature.inputs["text"].name: r}) for r in requests]
        answers[path] = [{name: array.tolist() for name, array in r.items()} for r in replies]
print(json.dumps(answers, allow_nan=False, default=bytes.decode))
