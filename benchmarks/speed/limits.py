"""Time and memory at a large size and at ten times that, and how soon a larger one is refused."""

import contextlib
import gzip
import resource
import time

from benchmarks.speed.harness import OURS, Timing, apart
from benchmarks.speed.models import documents, exported
from zoo import InputError
from zoo.data.labelled import read_labelled
from zoo.options import TableOptions

SENTENCE = "I would like to know where you have been all day."
CASES = {
    # model, the unit, its sizes (the last is refused, if there are three), a request of a size
    "sentiment-en": ("characters in a word", (10**6, 10**7), lambda n: ("a" * n, {})),
    "pos-en": ("tokens", (9_000, 90_000, 900_000), lambda n: ("We saw it " * (n // 3), {})),
    "lm-shakespeare": (
        "tokens written",
        (2_000, 20_000, 200_000),
        lambda n: ("", {"max_tokens": n}),
    ),
    "translate-en-fr": ("beams", (10, 100, 1_000), lambda n: (SENTENCE, {"beam": n})),
}


def _costs(call, sizes, refusal):
    """Seconds, and the growth of the peak memory in MB."""

    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    found, before = [], peak()
    for index, size in enumerate(sizes):
        started = time.perf_counter()
        with contextlib.suppress(refusal if index == 2 else ()):
            call(size)
            assert index < 2, f"{size} was not refused"
        found.append((time.perf_counter() - started, peak() - before))
    return found


def answering(name, interface, scratch):
    import tensorflow as tf

    import zoo

    model, (_, sizes, request) = zoo.load(name), CASES[name]
    served = exported(model, scratch / name) if interface == "export" else None
    stored = getattr(model.head, "sampling", None) or getattr(model.head, "decoding", None)

    def call(size):
        text, options = request(size)
        if not served:
            return model.predict([text], **options)
        signature = served.signatures["generate" if options else "serving_default"]
        values = (vars(stored) if stored else {}) | options | {"text": text}
        specs = signature.structured_input_signature[1]
        return signature(
            **{key: tf.constant([values[key]], own.dtype) for key, own in specs.items()}
        )

    call(3)
    return _costs(call, sizes, (InputError, tf.errors.InvalidArgumentError))


def reading(paths):
    read_labelled(paths[0], TableOptions())  # imports its library
    return _costs(lambda path: read_labelled(path, TableOptions()), paths[1:], InputError)


def write(path, rows):
    import openpyxl
    import pyarrow.parquet

    if path.suffix == ".xlsx":
        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        for row in [("text", "label"), *rows]:
            sheet.append([" ".join(filter(str.isprintable, cell.split())) for cell in row])
        book.save(path)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(
            pyarrow.table([*zip(*rows, strict=True)], ["text", "label"]), path
        )
    else:
        lines = "".join(f"{' '.join(text.split())}\t{label}\n" for text, label in rows)
        path.write_bytes(gzip.compress(lines.encode(), 1))
    return path


def _timings(case, sizes, costs):
    for index, (size, (seconds, megabytes)) in enumerate(zip(sizes, costs, strict=False)):
        name = f"{case}: {size:,}" + ", refused" * (index == 2)
        yield Timing("limits", name, "s", {OURS: seconds})
        yield Timing("limits", f"{name}, more memory", "MB", {OURS: megabytes})


def run(scratch):
    for name, (unit, sizes, _) in CASES.items():
        for interface in ("zoo.load", "export"):
            costs = apart("limits:answering", name, interface, scratch)
            yield from _timings(f"{name}, {interface}, {unit}", sizes, costs)
    rows = [(f"{number} {text}", label) for number, (text, label) in enumerate(documents() * 10)]
    (huge := scratch / "huge.tsv.gz").write_bytes(gzip.compress(b"a\t1\n" * 10**7) * 100)
    for suffix in (".xlsx", ".parquet", ".tsv.gz"):
        paths = [write(scratch / f"{count}{suffix}", rows[:count]) for count in (9, 2_500, 25_000)]
        costs = apart("limits:reading", paths + [huge] * (suffix == ".tsv.gz"))
        yield from _timings(f"reading {suffix}, rows", (2_500, 25_000, 10**9), costs)
