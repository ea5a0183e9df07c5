"""An inspection as one HTML page that needs no other file, no script and no network."""

import base64
import io
from collections import defaultdict
from importlib import resources

import jinja2

from zoo.analysis.inspection import Report
from zoo.analysis.plots import plots
from zoo.analysis.summary import headline, tables
from zoo.console import printable_lines

_GOLDEN_ANGLE = 137.5
"""Hues this far apart never come round to the same one."""


def as_html(report: Report, title: str) -> str:
    """Everything that goes into the page is escaped."""
    pictures = defaultdict(list)
    for topic, caption, figure in plots(report):
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
        pictures[topic].append((caption, base64.b64encode(svg.getvalue()).decode()))
    tags = sorted({tag for own in report.text.passages for tag in own.tags or ()} - {"O"})
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = printable_lines
    template = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    return environment.from_string(template).render(
        title=title,
        headline=headline(report),
        tables=tables(report),
        pictures=pictures,
        text=report.text,
        hues={tag: round(index * _GOLDEN_ANGLE + 200) % 360 for index, tag in enumerate(tags)},
    )
