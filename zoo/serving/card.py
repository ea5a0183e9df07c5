"""The README.md of a model folder."""

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from zoo.data.files import own_file, read_text
from zoo.fields import Checked
from zoo.types import Metrics, overall

CARD = "README.md"
_HEADLINES = ("f1", "accuracy", "perplexity", "bleu")


def model_card(
    task: str,
    parameters: int,
    unit: str,
    origin: str,
    options: Checked,
    metrics: dict[str, Metrics],
) -> str:
    """What the model is, how it was made and how well it did. It quotes no training text."""
    settings = {spec.name: getattr(options, spec.name) for spec in fields(options)}
    plain = {
        name: value
        for name, value in settings.items()
        if isinstance(value, str | int | float) and name not in ("out", "resume")
    }
    return "\n".join(
        [
            f"# A {task} model",
            f"\nMade with rnn-zoo; {parameters:,} parameters. `zoo.load` opens this folder.",
            figures_section(unit, metrics, _HEADLINES),
            "\nThe validation data chose the weights, so its figures flatter them a little. Expect",
            "less on text that is unlike the training data.",
            f"\n## Training data\n\n    {_toml(origin)}",
            "\n## Options, as a recipe\n",
            *(f"    {name} = {_toml(value)}" for name, value in plain.items()),
            "",
        ]
    )


def figures_section(unit: str, metrics: dict[str, Metrics], headlines: Iterable[str]) -> str:
    """A table by split. The last split's first figure among `headlines` stands out."""
    *_, last = metrics
    headline = last, next((name for name in headlines if name in metrics[last]), "loss")
    rows = [
        f"| {split} | {name} | {(bold := '**' * ((split, name) == headline))}{value:.4f}{bold} |"
        for split, figures in metrics.items()
        for name, value in overall(figures).items()
    ]
    lines = [f"\n## Figures\n\nThe loss is in nats for each {unit}.", "\n| Data | Metric | Value |"]
    return "\n".join([*lines, "|---|---|---|", *rows])


def read_headline(folder: Path) -> str:
    """The figure that stands out in a folder's card, if there is one."""
    text = read_text(own_file(folder / CARD)) if (folder / CARD).exists() else ""
    found = re.search(r"(?m)^\| ([^|]+) \| (\w+) \| \*\*(\d+\.\d+)\*\* \|$", text)
    return f"{found[2]} {float(found[3]):#.4g} ({found[1]})" if found else ""


def _toml(value: Any) -> str:
    """On one line, so that users' text cannot leave the code block."""
    return json.dumps(value, ensure_ascii=False)
