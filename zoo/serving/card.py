"""The README.md of a model folder."""

import json
from dataclasses import fields
from typing import Any

from zoo.options import Checked
from zoo.types import Metrics, overall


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
        name: value for name, value in settings.items() if isinstance(value, str | int | float)
    }
    scores = [
        f"| {split} | {name} | {value:.4f} |"
        for split, figures in metrics.items()
        for name, value in overall(figures).items()
    ]
    return "\n".join(
        [
            f"# A {task} model",
            f"\nMade with rnn-zoo; {parameters:,} parameters. `zoo.load` opens this folder.",
            f"\n## Figures\n\nThe loss is in nats for each {unit}.",
            "\n| Data | Metric | Value |\n|---|---|---|",
            *scores,
            "\nThe validation data chose the weights, so its figures flatter them a little. Expect",
            "less on text that is unlike the training data.",
            f"\n## Training data\n\n    {_toml(origin)}",
            "\n## Options, as a recipe\n",
            *(
                f"    {name} = {_toml(value)}"
                for name, value in plain.items()
                if name not in ("out", "resume")
            ),
            "",
        ]
    )


def _toml(value: Any) -> str:
    """On one line, so that users' text cannot leave the code block."""
    return json.dumps(value, ensure_ascii=False)
