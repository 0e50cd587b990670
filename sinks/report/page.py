"""Putting the report's sections on a page."""

import re
import time
from datetime import datetime
from pathlib import Path, PurePath

from markupsafe import Markup

from sinks.atomic import write_whole
from sinks.charts import chart_css
from sinks.charts.axis import offset_text
from sinks.errors import OutputError, reading
from sinks.markup import tag
from sinks.report.scope import Scope
from sinks.report.sections.audit import audit
from sinks.report.sections.counts import counts
from sinks.report.sections.heat import heat
from sinks.report.sections.incidents import incidents
from sinks.report.sections.machines import machines
from sinks.report.sections.sight import sight
from sinks.report.sections.sources import footage, problems
from sinks.report.sections.speeds import speeds
from sinks.report.sections.zones import zones
from sinks.report.survey import Survey
from sinks.report.tables import counted
from sinks.store import Store

REPORT_NAME = "report.html"
GENERATOR = tag("meta", name="generator", content="Scenewatch")
_SECTIONS = (counts, speeds, zones, machines, incidents, sight, heat, audit, problems, footage)
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(folder: Path, scope: Scope | None = None, path: Path | None = None) -> Path:
    path = path or folder / REPORT_NAME
    if path.exists() and not is_report(path):
        raise OutputError(f"{path} is not a report, so it is left as it is. Move it away to get one.")
    write_whole(path, report_html(folder, scope).encode(errors="replace"))
    return path


def is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with reading(path), path.open("rb") as file:
        return GENERATOR.encode() in file.read(500)


def report_html(folder: Path, scope: Scope | None = None) -> str:
    with Store(folder) as store:
        store.freeze()  # A run may go on adding to it.
        survey = Survey(store, scope or Scope())
        sections = [section for make in _SECTIONS if (section := make(survey))]
    title = survey.scope.title or _title(survey)
    anchors = [re.sub(r"\W+", "-", section.title.lower()) for section in sections]
    figures = [figure for section in (sections[-1], *sections[:-1]) for figure in section.figures]
    cautions = [caution for section in reversed(sections) for caution in section.cautions]
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8") + chart_css()
    head = [
        tag("meta", charset="utf-8"),
        GENERATOR,
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title}: Scenewatch report"),
        tag("style", Markup(style)),
    ]
    top = [
        tag("p", "Scenewatch report", class_="kicker"),
        tag("h1", title),
        tag("p", _period(survey), class_="period"),
        tag(
            "dl", (tag("div", tag("dt", name), tag("dd", value)) for value, name in figures), class_="figures"
        ),
        tag("ul", (tag("li", caution) for caution in cautions), class_="cautions") if cautions else None,
        tag("nav", (tag("a", each.title, href=f"#{at}") for each, at in zip(sections, anchors, strict=True))),
    ]
    main = (
        tag("section", tag("h2", each.title), each.body, id=at)
        for each, at in zip(sections, anchors, strict=True)
    )
    body = tag("body", tag("header", top), tag("main", main), tag("footer", _small_print(survey)))
    return f"<!doctype html>\n{tag('html', tag('head', head), body, lang='en')}\n"


def _title(survey: Survey) -> str:
    names = [place.title for place in survey.places] or list(survey.sources)
    if 0 < len(names) <= 3 and len(title := ", ".join(names)) <= 80:
        return title
    sources = survey.sources.values()
    if cameras := sum(source.is_camera for source in sources):
        return counted(len(sources), "camera" if cameras == len(sources) else "source")
    folders = {PurePath(source.record.get("input", "")).parent for source in sources}
    folder = folders.pop().name if len(folders) == 1 else ""
    return f"{folder}: " * bool(folder) + counted(len(sources), "file")


def _period(survey: Survey) -> str:
    extents = [place.extent for place in survey.places if place.timed]
    if survey.scope.in_footage and survey.places:
        windows = [source.window for place in survey.places for source in place.sources]
        start_s, end_s = min(start for start, _ in windows), max(end for _, end in windows)
        return f"From {offset_text(start_s)} to {offset_text(end_s)} into the footage"
    if not extents:
        return "Times are from the start of the footage, since it does not say when it was recorded." * bool(
            survey.places
        )
    start, end = min(start for start, _ in extents), max(end for _, end in extents)
    first, last = survey.when(None, start), survey.when(None, end)
    day = first.rpartition(" ")[0]
    zone = survey.zone or datetime.fromtimestamp(start).astimezone().tzname()
    rest = ", and footage whose time is unknown" * (len(extents) < len(survey.places))
    return f"{first} to {last.removeprefix(day).strip()} ({zone}){rest}"


def _small_print(survey: Survey) -> str:
    models = sorted({model for each in survey.sources.values() if (model := each.record.get("model"))})
    replayed = any(survey.history(name).origin != survey.folder for name in list(survey.sources)[:1])
    return (
        f"Made on {survey.when(None, time.time())} from automatic detections"
        + f" by {', '.join(models[:3])}" * bool(models)
        + ", replayed from stored tracks" * replayed
        + ". Detection misses some things and mistakes others, most of all in fog, at night and far away."
    )
