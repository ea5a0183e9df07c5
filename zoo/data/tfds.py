"""tensorflow-datasets, as `tfds:NAME[:SPLIT]`. It is imported only when such a source is read."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import Any

import numpy as np

from zoo.console import say
from zoo.data.files import require_small
from zoo.data.jsonl import Records
from zoo.data.labels import class_names
from zoo.errors import InputError

_SOURCE = re.compile(r"tfds:([\w/.-]+(?::[\d*]+\.[\d*]+\.[\d*]+)?)(?::(.+))?")
_SPLITS = {"train": ("train",), "valid": ("validation", "dev", "valid", "val"), "test": ("test",)}
_CONNECT_SECONDS, _READ_SECONDS = 4, 120


def is_tfds(source: object) -> bool:
    """Whether a source names a data set, rather than a file."""
    return isinstance(source, str | os.PathLike) and str(source).startswith("tfds:")


def with_splits(sources: dict[str, Any]) -> dict[str, Any]:
    """The "train", "valid" and "test" sources, with a split in each that names a data set.

    One that is None becomes the matching labelled split of the training set, if that has one.
    """
    settled = dict(sources)
    for role, source in sources.items():
        if is_tfds(source):
            settled[role] = f"tfds:{_parse(source)[0]}:{_split(source, role)}"
    if is_tfds(sources["train"]):
        name, _ = _parse(sources["train"])
        taken = [
            _parse(own)[1] for own in settled.values() if is_tfds(own) and _parse(own)[0] == name
        ]
        used = set(re.findall(r"\w+", " ".join(map(str, taken))))
        for role in (role for role, source in sources.items() if source is None):
            if (split := _labelled_split(name, role)) and used.isdisjoint((split, "all")):
                settled[role] = f"tfds:{name}:{split}"
    return settled


def text_feature(source: object) -> str | None:
    """The feature that a data set names as a model's input. None for any other source."""
    keys = _supervised_keys(_builder(_parse(source)[0])) if is_tfds(source) else ()
    return keys[0] if keys else None


def read_tfds(source: object, whole: bool) -> Records:
    """An object for each example, with classes by name. Without a split, the one to test on."""
    builder, split = _builder(name := _parse(source)[0]), _split(source, "test")
    import tensorflow_datasets as tfds

    try:
        chosen = builder.info.splits[split]
        examples = builder.as_dataset(split=split)
    except (ValueError, KeyError, AssertionError):
        raise _no_split(name, split) from None
    if whole:
        sizes = [(own.num_bytes, own.num_examples) for own in builder.info.splits.values()]
        size, count = np.sum(sizes, axis=0)
        require_small(size / count * chosen.num_examples, source)
    features, first = builder.info.features, _supervised_keys(builder)
    for number, example in enumerate(tfds.as_numpy(examples), 1):
        record = {key: _plain(example[key], features[key]) for key in (*first, *example)}
        yield number, _without_multiwords(record) if "upos" in record else record


def _parse(source: object) -> tuple[str, str | None]:
    if not (match := _SOURCE.fullmatch(str(source))):
        raise InputError(f"{source} names no data set; write tfds:NAME or tfds:NAME:SPLIT")
    return match[1], match[2]


def _split(source: object, role: str) -> str:
    name, split = _parse(source)
    split = (
        split
        or _labelled_split(name, role)
        or (role == "test" and _labelled_split(name, "valid"))
        or None
    )
    if not split:
        raise _no_split(name, _SPLITS[role][0])
    return split


def _labelled_split(name: str, role: str) -> str | None:
    """Some data sets keep their test labels to themselves, and give -1 in their place."""
    for split in _SPLITS[role]:
        if split in _builder(name).info.splits:
            _, record = next(read_tfds(f"tfds:{name}:{split}", whole=False), (0, {"": None}))
            return None if None in record.values() else split
    return None


def _no_split(name: str, split: str) -> InputError:
    known = ", ".join(map(str, _builder(name).info.splits))
    return InputError(f"tfds:{name} has no split '{split}' to use; add :SPLIT, with one of {known}")


def _supervised_keys(builder: Any) -> tuple[str, ...]:
    return tuple(key for key in builder.info.supervised_keys or () if isinstance(key, str))


def _plain(value: Any, feature: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(own, feature[key]) for key, own in value.items()}
    value = value.to_list() if hasattr(value, "to_list") else value
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if names := getattr(feature, "names", None):
        return class_names(value, names)
    if isinstance(value, list):
        return [_plain(own, None) for own in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _without_multiwords(record: dict[str, Any]) -> dict[str, Any]:
    """A treebank's multiword tokens have no tag, and its empty nodes no head."""
    heads = record.get("head", record["upos"])
    kept = [i for i, tag in enumerate(record["upos"]) if tag != "_" and heads[i] != "None"]
    return {
        key: [own[i] for i in kept] if isinstance(own, list) and len(own) == len(heads) else own
        for key, own in record.items()
    }


def _builder(name: str) -> Any:
    return _prepared(name, os.environ.get("TFDS_DATA_DIR"))


@cache
def _prepared(name: str, data_dir: str | None) -> Any:
    try:
        import requests
        import tensorflow  # noqa: F401
        import tensorflow_datasets as tfds
    except ModuleNotFoundError as error:
        raise InputError(f"tfds: needs {error.name}; run `pip install {error.name}`") from None
    try:
        builder = tfds.builder(name, data_dir=data_dir)
        if not builder.is_prepared():
            say(f"preparing {builder.info.full_name} in {builder.data_dir}")
            with redirect_stdout(sys.stderr), _impatient():
                config = tfds.download.DownloadConfig(try_download_gcs=False)
                builder.download_and_prepare(download_config=config)
    except requests.RequestException as error:
        raise InputError(
            f"cannot download tfds:{name} from {getattr(error.request, 'url', 'its host')}; check "
            "the network, or set TFDS_DATA_DIR to a folder where it is prepared"
        ) from None
    except tfds.core.DatasetNotFoundError as error:
        similar = re.search(r"Did you mean: \S+ -> (\S+)", str(error))
        fix = f"did you mean tfds:{similar[1]}?" if similar else "see its catalogue"
        raise InputError(f"tensorflow-datasets has no data set '{name}'; {fix}") from None
    except Exception as error:  # a builder is a program of its own, and may raise anything
        reason = " ".join(str(error).split())[:300]
        raise InputError(f"cannot prepare tfds:{name} ({reason})") from None
    return builder


@contextmanager
def _impatient() -> Iterator[None]:
    """Left alone, tensorflow-datasets tries to connect for minutes, and has no setting for it."""
    from requests.adapters import HTTPAdapter

    send = HTTPAdapter.send

    def send_impatiently(adapter: HTTPAdapter, request: Any, **options: Any) -> Any:
        adapter.max_retries = adapter.max_retries.new(connect=1, other=1)
        return send(adapter, request, **options | {"timeout": (_CONNECT_SECONDS, _READ_SECONDS)})

    HTTPAdapter.send = send_impatiently
    try:
        yield
    finally:
        HTTPAdapter.send = send
