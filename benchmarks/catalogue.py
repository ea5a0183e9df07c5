"""The runs in catalogue.toml, and their data."""

import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.commands import RECIPES
from zoo.data.pairs import read_pairs
from zoo.options import PairOptions


@dataclass(frozen=True)
class Run:
    name: str
    task: str
    figure: str
    files: dict[str, str] = field(default_factory=dict)
    flags: str = ""
    test_share: float = 0
    """Of the training sources, where the data has no test file."""
    baseline: str = ""
    published: str = ""

    @property
    def recipe(self):
        return path if (path := RECIPES / f"{self.name}.toml").exists() else None

    def paths(self, data, scratch=None):
        """The files by option. A test file that has to be made goes to `scratch`."""
        paths = {name: data / file for name, file in self.files.items()}
        if self.test_share:
            parts = read_pairs(paths["train"], None, PairOptions()).hold_out(self.test_share, 1)
            for name, pairs in zip(("train", "test"), parts, strict=True):
                lines = (json.dumps({"source": own, "target": to}) + "\n" for own, to in pairs)
                paths[name] = scratch / f"{name}.jsonl"
                paths[name].write_text("".join(lines))
        return paths


def _read():
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for name, own in entries.items():
        like = entries.get(own.pop("like", None), {})
        yield (
            name,
            Run(name, **like | own | {"files": like.get("files", {}) | own.get("files", {})}),
        )


RUNS = dict(_read())
