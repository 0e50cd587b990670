"""The charts' colours, legend and style sheet."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from pathlib import Path

from markupsafe import Markup

from sinks.markup import tag

PALETTE = ("#2563a8", "#e69f00", "#12917a", "#c2569b", "#56b4e9", "#d55e00", "#6d5bb5", "#8a9a2b")
"""Neighbours differ in lightness too, for colour-blind readers and grey print."""
GREY = "#9aa3ad"


def chart_css() -> str:
    return Path(__file__).with_name("charts.css").read_text(encoding="utf-8")


def colours_for(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(PALETTE)))


def legend(colours: Mapping[str, str]) -> Markup:
    entries = (
        tag("li", tag("svg", tag("rect", width=10, height=10, rx=2, fill=colour), width=10, height=10), name)
        for name, colour in colours.items()
    )
    return tag("ul", entries, class_="legend")
