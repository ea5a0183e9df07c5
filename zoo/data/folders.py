"""A folder for each class, with one text in each file."""

from collections.abc import Iterator
from pathlib import Path

from zoo.data.files import read_text

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx"}


def read_folders(root: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Texts and labels, in the order of their paths. Hidden and system files are left out."""
    for path in sorted(root.glob("*/**/*")):
        parts = path.relative_to(root).parts
        if path.is_file() and not any(p[0] == "." or p.lower() in _SYSTEM_NAMES for p in parts):
            yield read_text(path, encoding), parts[0]
