"""Folders with one text in each file."""

from collections.abc import Iterator
from pathlib import Path

from zoo.data.files import read_text, require_small

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx"}


def visible_files(root: Path, pattern: str = "**/*") -> Iterator[Path]:
    """The files under a folder, in the order of their paths, but not hidden or system ones."""
    for path in sorted(root.glob(pattern)):
        parts = path.relative_to(root).parts
        if path.is_file() and not any(p[0] == "." or p.lower() in _SYSTEM_NAMES for p in parts):
            yield path


def small_files(root: Path, pattern: str = "**/*") -> list[Path]:
    """A file, or a folder's `visible_files` if together they can be held in memory."""
    if not root.is_dir():
        return [root]
    files = list(visible_files(root, pattern))
    require_small(sum(path.stat().st_size for path in files), root)
    return files


def read_folders(root: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Texts and labels, from a subfolder for each class."""
    for path in small_files(root, "*/**/*"):
        yield read_text(path, encoding), path.relative_to(root).parts[0]
