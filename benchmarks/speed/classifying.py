"""Raw text to labels, through `zoo.load`, the export and `python -m zoo predict`."""

from benchmarks.commands import python
from benchmarks.speed.harness import KERAS, ONNX, OURS, THREADS, Timing, apart, best, seconds
from benchmarks.speed.models import documents, exported, prepared, saved, sentences

NAMES = {"one": "one sentence", "sentences": "10,000 sentences", "documents": "250 documents"}


def make(cell, out):
    model, _, _, shape = prepared(
        "sentiment", "sentences", cell=cell, units=128, bidirectional=True
    )
    texts = list(dict(sentences()[:9]))
    saved(model, out)
    return shape, model.keras_model.get_weights(), (texts, model.logits(model.encode(texts)))


def ours(folder, cases):
    """In a process that has set no threads, like a user's."""
    import tensorflow as tf

    import zoo

    model = zoo.load(folder)
    serve = (served := exported(model, folder / "export")).signatures["serving_default"]
    interfaces = {"zoo.load": model.predict, "export": lambda own: serve(text=tf.constant(own))}
    times = {
        (interface, name): seconds(lambda call=call, own=own: call(own))
        for interface, call in interfaces.items()
        for name, own in cases.items()
    }
    del served
    return times


def run(scratch):
    texts = [text for text, _ in sentences()]
    typical = next(text for text in texts if len(text.split()) == 18)
    cases = {"one": [typical], "sentences": texts, "documents": list(dict(documents()[::10]))}
    (lines := scratch / "sentences.txt").write_text("\n".join(texts), "utf-8")
    for cell in ("gru", "lstm"):
        shape, weights, expected = apart("classifying:make", cell, folder := scratch / cell)
        given, cores = (shape, weights, folder, cases), THREADS[-1]
        keras = best("keras_peer:classifying", THREADS, *given)
        onnx = best("onnx_peer:classifying", {(1, cores), (cores, 1)}, *given, expected)
        for (interface, name), taken in apart("classifying:ours", folder, cases).items():
            times = {OURS: taken, KERAS: keras[name], ONNX: onnx[name]}
            times |= {"Model.predict": keras["Model.predict"]} if name == "one" else {}
            case = f"{NAMES[name]}, bi{cell} 1×128, {interface}"
            yield Timing("classifying", case, "ms", {n: 1e3 * own for n, own in times.items()})
        taken = python("-m", "zoo", "predict", folder, "--input", lines)[1]
        case = f"{NAMES['sentences']}, bi{cell} 1×128, `predict` from start to exit"
        yield Timing("classifying", case, "s", {OURS: taken})
