"""From a finished run to a pretrained model: half-precision weights, their figures, and a card."""

import shutil
import tomllib
from pathlib import Path

import zoo
from tasks.command import read_recipe
from tasks.compare import TASKS
from zoo.serving import folder
from zoo.serving.card import CARD, figures_section
from zoo.training.history import HISTORY

CARDS = tomllib.loads(Path(__file__).with_name("cards.toml").read_text("utf-8"))


def ship(run, trained, paths, flags):
    """Replaces saved_models/NAME, and returns the stored weights' figures by split."""
    out, kind, card = folder.SHIPPED / run.name, TASKS[run.task], CARDS[run.name]
    folder.save(zoo.load(trained), out, "float16")
    shutil.copyfile(trained / HISTORY, out / HISTORY)
    model = zoo.load(out)
    task = kind.read(kind.options_type(**read_recipe(run.recipe, kind.options_type) | paths))
    metrics = {name: model.measure(own) for name, own in task.splits.items() if name != "train"}
    command = " ".join(["python -m benchmarks.recipe", run.name, "DATA", *flags, "--ship"])
    size = f"{model.options.name}, {model.keras_model.count_params():,} parameters"
    sections = [
        f"# {run.name}\n\n{card['about'].strip()}",
        f"\n```sh\n{card['example']}\n```",
        figures_section(model.loss_unit or model.unit, metrics, [run.figure]),
        f"\nThey are those of the stored float16 weights. {card['figures'].strip()}",
        f"\n## Limits\n\n{card['limits'].strip()}",
        f"\n## Data\n\n{card['data'].strip()}",
        f"\n## How it was made\n\nThe network is a {size}, from `recipes/{run.name}.toml`:",
        f"\n```sh\n{command}\n```\n",
    ]
    (out / CARD).write_text("\n".join(sections), "utf-8")
    return metrics
