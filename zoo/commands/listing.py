"""Show the pretrained models, and the runs in ./saved_models."""

import argparse
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from zoo.cli import Parser
from zoo.console import printable, table
from zoo.errors import InputError
from zoo.serving.card import read_headline
from zoo.serving.folder import CONFIG, PRETRAINED, RUNS, SHIPPED
from zoo.serving.loading import read_config
from zoo.training.checkpoint import CHECKPOINT


@dataclass(frozen=True)
class Entry:
    """A model, as far as its config and its card describe it."""

    name: str
    pretrained: bool
    task: str
    network: str
    megabytes: float
    figure: str


def add_flags(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one object a line")


def run(arguments: argparse.Namespace) -> None:
    own = sorted(path for path in RUNS.glob("*/") if path.name not in PRETRAINED)
    own = [path for path in own if (path / CONFIG).exists() or (path / CHECKPOINT).exists()]
    entries = [_entry(folder) for folder in (*(SHIPPED / name for name in PRETRAINED), *own)]
    if arguments.json:
        print("\n".join(json.dumps(asdict(entry)) for entry in entries))
        return
    rows = [["Pretrained", "Task", "Network", "MB", "Figure"]]
    for entry in entries:
        cells = entry.name, entry.task, entry.network, f"{entry.megabytes:4.1f}", entry.figure
        rows.append(list(map(printable, cells)))
    if own:
        rows[-len(own) : -len(own)] = [[""] * 5, ["Your runs", *[""] * 4]]
    print(table(rows, left=5))


def _entry(folder: Path) -> Entry:
    size = sum(path.lstat().st_size for path in folder.iterdir()) / 1e6
    is_unfinished = (folder / CHECKPOINT).exists()
    try:
        config = read_config(folder)
        task, network, figure = config.task, config.encoder.name, read_headline(folder)
    except InputError as error:
        task, network, figure = "", "", str(error).partition(";")[0]
    figure = "unfinished: go on with --resume" if is_unfinished else figure
    return Entry(folder.name, folder.name in PRETRAINED, task, network, round(size, 1), figure)
