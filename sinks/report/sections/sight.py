"""Visibility and outages: when the figures can be trusted."""

from collections import defaultdict

from sinks.charts import Span, timeline
from sinks.markup import joined, tag
from sinks.report.coverage import BLIND
from sinks.report.places import Place
from sinks.report.survey import Section, Survey
from sinks.report.tables import counted, download, duration, note, percent, table

_COLOURS = {
    "clear": "#7fc4b0",
    "reduced": "#f0d060",
    "poor": "#e69f00",
    "severe": "#b5500a",
    "unknown": "#c9ced4",
    "offline": "#22272e",
    "frozen": "#56b4e9",
    "dark": "#3b4a7a",
    "blocked": "#c2569b",
    "blurred": "#9c8fd6",
}
_CAUSES = {"severe": "severe fog"}
_CSV_HEADS = ("source", "state", "reason", "start", "zone", "start_s", "duration_s")


def sight(survey: Survey) -> Section | None:
    if not survey.places:
        return None
    shares: dict[Place, defaultdict[str, float]] = {place: defaultdict(float) for place in survey.places}
    charts: dict[tuple[object, ...], list[Place]] = {}
    for place, seconds in shares.items():
        for span in place.spans:
            seconds[span.state] += span.end - span.start
        charts.setdefault((place.axis_note, *place.axis.edges), []).append(place)
    states = [state for state in _COLOURS if any(state in seconds for seconds in shares.values())]
    rows = [
        [place.title, *(percent(seconds[state] / sum(seconds.values())) for state in states)]
        for place, seconds in shares.items()
    ]
    stretches = [(source.name, each) for source in survey.sources.values() for each in source.stretches]
    blind = sorted((pair for pair in stretches if pair[1].state in BLIND), key=lambda pair: -pair[1].length_s)
    blind_s, all_s = (sum(each.length_s for _, each in pairs) for pairs in (blind, stretches))
    outages = [
        [
            name,
            survey.when(each.media_s, each.unix),
            _CAUSES.get(each.state, each.state),
            each.reason,
            duration(each.length_s),
        ]
        for name, each in blind[:10]
    ]
    exact = (
        [
            name,
            each.state,
            each.reason,
            survey.cell_time(each.unix),
            survey.utc_offset(each.unix),
            round(each.media_s, 3),
            round(each.length_s, 3),
        ]
        for name, each in stretches
    )
    heading = (
        "Times without a usable picture"
        if len(blind) <= 10
        else f"The longest of {len(blind):,} times without a usable picture"
    )
    body = [
        [_chart(places) for places in charts.values()],
        table(["Share of the time", *map(str.title, states)], rows) if len(states) > 1 else None,
        joined(tag("h3", heading), table(("Source", "From", "Cause", "Detail", "For"), outages, texts=4))
        if blind
        else note("There was no outage, and no time without a usable picture."),
        download(survey.downloads, "visibility", _CSV_HEADS, exact),
    ]
    cautions = []
    if blind:
        cautions.append(
            f"For {duration(blind_s)} ({percent(blind_s / all_s)} of the time) there was no usable picture, "
            "so counts for those times may be too low."
        )
    if stopped_s := sum(_stopped_s(place) for place in survey.places):
        cautions.append(f"For {duration(stopped_s)} between runs, a camera was not being watched.")
    moved = [source.name for source in survey.sources.values() if source.moved and source.stretches]
    if moved := [name for name in moved if _has_drawings(survey, name)]:
        names = ", ".join(moved) if len(moved) <= 3 else counted(len(moved), "source")
        cautions.append(f"The camera moved in {names}, so lines and zones may have been out of place.")
    return Section(
        "Visibility and outages",
        body,
        [(percent(1 - blind_s / all_s) or "", "of the time with a usable picture")],
        cautions,
    )


def _has_drawings(survey: Survey, source: str) -> bool:
    about = survey.history(source).about()
    return about is None or bool(about["shapes"] or about["settings"].get("calibration"))


def _chart(places: list[Place]) -> object:
    rows: list[tuple[str, list[Span]]] = [
        (place.title + (place.axis_note and f", in time{place.axis_note}"), place.spans) for place in places
    ]
    return timeline(rows, places[0].axis, "Visibility and camera health over time", _COLOURS)


def _stopped_s(place: Place) -> float:
    if len(place.sources) > 1 or not (place.timed and place.sources[0].is_camera):
        return 0.0
    gap_s = place.extent[1] - place.extent[0] - sum(span.end - span.start for span in place.spans)
    return gap_s if gap_s >= 1 else 0.0
