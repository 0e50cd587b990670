"""Charts as inline SVG, for the report and the console. They need `chart_css` and no script."""

from sinks.charts.axis import Axis, clock_axis, footage_axis, number_axis
from sinks.charts.bars import bar_chart
from sinks.charts.style import chart_css, colours_for, legend
from sinks.charts.timeline import Span, timeline

__all__ = [
    "Axis",
    "Span",
    "bar_chart",
    "chart_css",
    "clock_axis",
    "colours_for",
    "footage_axis",
    "legend",
    "number_axis",
    "timeline",
]
