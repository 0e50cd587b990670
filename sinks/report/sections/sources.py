"""The footage behind the figures, and what could not be read."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from sinks.markup import tag
from sinks.report.coverage import Source
from sinks.report.survey import Section, Survey
from sinks.report.tables import counted, download, duration, note, table

_OUTCOMES = {"failed": "not read", "partial": "read in part", "interrupted": "not finished"}
_CSV_HEADS = ("source", "file", "status", "start", "zone", "footage_s", "tracks", "crossings")


def problems(survey: Survey) -> Section | None:
    """Whatever the range, since a file that was not read may belong in it."""
    rows = sorted(_problems(survey), key=lambda row: list(_OUTCOMES.values()).index(row[2]))
    if not rows:
        return None
    outcomes = Counter(row[2] for row in rows)
    noun = "source" if any(source.is_camera for source in survey.sources.values()) else "file"
    told = ", ".join(f"{counted(count, noun)} {outcome}" for outcome, count in outcomes.items())
    heads = ("Source", "File", "Outcome", "Reason")
    shown = [[file or source, outcome, reason] for source, file, outcome, reason in rows]
    body = [
        tag("div", table((noun.title(), *heads[2:]), shown, texts=3), class_="reasons"),
        download(survey.downloads, "failed-files", heads, rows),
    ]
    figures = (
        [(f"{failed:,}", f"{noun}{'s' * (failed != 1)} not read")] if (failed := outcomes["not read"]) else []
    )
    return Section("Failed files", body, figures, [f"The figures are incomplete: {told}."])


def _problems(survey: Survey) -> Iterator[list[Any]]:
    for source in survey.sources.values():
        status, error = source.record.get("status"), source.record.get("error")
        if status in _OUTCOMES and not (source.is_camera and status == "interrupted"):  # It is running.
            reason = error or "The run stopped first, or is still going. The same command continues it."
            yield [source.name, _file(source), _OUTCOMES[status], reason]
    for name, path, problem in survey.store.rows(
        "SELECT source, path, problem FROM segments WHERE problem NOTNULL"
    ):
        if name in survey.sources:
            yield [name, PurePath(path).name, _OUTCOMES["partial"], problem]


def footage(survey: Survey) -> Section:
    (tracks, labels), crossings = survey.tracks, Counter[str]()
    for source, *_, count in survey.sums("count(*)", "crossing"):
        crossings[source] += count
    ranged = survey.scope.by_clock or survey.scope.in_footage
    sources = [each for each in survey.sources.values() if each.stretches or not ranged]
    starts = [source.stretches[0].unix if source.stretches else None for source in sources]
    rows = [
        [
            each.name,
            "unknown" if unix is None else survey.when(None, unix),
            duration(each.footage_s),
            tracks[each.name],
            crossings[each.name],
        ]
        for each, unix in zip(sources, starts, strict=True)
    ]
    exact = (
        [
            each.name,
            _file(each),
            each.record.get("status"),
            survey.cell_time(unix),
            survey.utc_offset(unix),
            round(each.footage_s, 2),
            tracks[each.name],
            crossings[each.name],
        ]
        for each, unix in zip(sources, starts, strict=True)
    )
    body = [
        table(("Source", "Start", "Footage", "Tracks", "Crossings"), rows, texts=2, most=30),
        download(survey.downloads, "sources", _CSV_HEADS, exact),
    ]
    if labels:
        body += [
            tag("h3", "Tracks by class"),
            note("Something that is hidden for long, or that leaves and returns, has several tracks."),
            tag("div", table(("Class", "Tracks"), labels.most_common(), most=12), class_="narrow"),
            download(survey.downloads, "tracks-by-class", ("class", "tracks"), labels.most_common()),
        ]
    cautions = []
    if survey.scope.by_clock and (unknown := sum(not each.timed for each in survey.sources.values())):
        cautions.append(f"Left out, having no known start time: {counted(unknown, 'source')}.")
    if not survey.places and ranged:
        cautions.append("There is no footage in this range.")
    total_s = sum(source.footage_s for source in sources)
    figures = [(duration(total_s), "of footage")] * bool(total_s)
    figures += [(f"{labels.total():,}", "tracks")] * (not survey.crossings.lines)
    return Section("Footage", body, figures, cautions)


def _file(source: Source) -> str | None:
    """Neither folders nor cameras' addresses, since the report is passed on."""
    return None if source.is_camera else PurePath(source.record.get("input", "")).name
