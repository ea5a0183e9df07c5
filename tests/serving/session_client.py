"""Answers requests as TensorFlow Serving would: through the session loader, without `zoo`."""

import json
import sys

sys.modules["zoo"] = None
import tensorflow as tf  # noqa: E402


def reply(session, signature, inputs):
    fetches = {name: output.name for name, output in signature.outputs.items()}
    feeds = {signature.inputs[name].name: values for name, values in inputs.items()}
    try:
        return {name: array.tolist() for name, array in session.run(fetches, feeds).items()}
    except tf.errors.InvalidArgumentError as error:
        return {"error": error.message}


answers = {}
for path, requests in json.load(sys.stdin).items():
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signatures = tf.compat.v1.saved_model.loader.load(session, ["serve"], path).signature_def
        answers[path] = [reply(session, signatures[name], inputs) for name, inputs in requests]
print(json.dumps(answers, allow_nan=False, default=bytes.decode))
