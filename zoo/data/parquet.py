"""Parquet."""

import json
from pathlib import Path
from typing import Any

from zoo.data.files import require_existing, require_small
from zoo.data.jsonl import Records
from zoo.data.labels import class_names
from zoo.errors import InputError

_ROWS_AT_A_TIME = 256


def is_parquet(path: object) -> bool:
    """Whether a file's name says so."""
    return str(path).lower().endswith((".parquet", ".pq"))


def read_parquet(path: Path) -> Records:
    """An object for each row. The fields of a nested one are columns too, such as `user.id`."""
    require_existing(path)
    import pyarrow as pa
    import pyarrow.parquet

    try:
        # Given an open file, PyArrow cannot take the name for that of a remote store.
        with path.open("rb") as opened, pyarrow.parquet.ParquetFile(opened) as file:
            for group in range(file.num_row_groups):
                require_small(file.metadata.row_group(group).total_byte_size, path)
            names, number = _named_classes(file.schema_arrow.metadata or {}), 0
            for batch in file.iter_batches(_ROWS_AT_A_TIME):
                for record in pa.table(batch).flatten().to_pylist():
                    plain = ((key, _plain(own, names.get(key))) for key, own in record.items())
                    number += 1
                    yield number, {key.removeprefix("translation."): own for key, own in plain}
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{path} cannot be read as Parquet ({reason}); check the file") from None


def _plain(value: Any, names: list[str] | None) -> Any:
    if names:
        return class_names(value, names)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _named_classes(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """Hugging Face's `datasets` stores classes as numbers, and their names beside them."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        described = {
            key: own[0] if isinstance(own, list) else own.get("feature", own)
            for key, own in features.items()
        }
        return {
            key: list(map(str, own["names"]))
            for key, own in described.items()
            if own.get("_type") == "ClassLabel"
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
