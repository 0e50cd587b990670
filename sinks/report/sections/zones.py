"""How many entered each zone, and how long they stayed."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sinks.report.survey import Section, Survey
from sinks.report.tables import download, duration, table
from sinks.store.schema import number


@dataclass
class _Stays:
    entries: int = 0
    ended: int = 0
    total_s: float = 0.0
    longest_s: float = 0.0


def zones(survey: Survey) -> Section | None:
    found: defaultdict[tuple[str, str, str], _Stays] = defaultdict(_Stays)

    def stays_of(source: str, zone: str | None, label: str | None) -> _Stays:
        place = survey.place_of.get(source)
        return found[place.title if place else "Images", zone or "zone", label or "unknown"]

    for source, zone, label, entries in survey.sums("count(*)", "zone_enter"):
        stays_of(source, zone, label).entries += entries
    columns = "count({0}), total({0}), max({0})".format(number("duration_s"))
    for source, zone, label, ended, total_s, longest_s in survey.sums(columns, "zone_exit"):
        stays = stays_of(source, zone, label)
        stays.ended, stays.total_s = stays.ended + ended, stays.total_s + total_s
        stays.longest_s = max(stays.longest_s, longest_s or 0)
    entered = {key[:2] for key in found}
    for place in survey.places:
        for zone in {
            zone for each in place.sources for zone in each.record.get("tally", {}).get("entries", ())
        }:
            if (place.title, zone) not in entered:
                found[place.title, zone, "any"] = _Stays()
    if not found:
        return None
    rows: list[list[Any]] = [
        [
            *key,
            stays.entries,
            *((stays.total_s / stays.ended, stays.longest_s) if stays.ended else (None, None)),
        ]
        for key, stays in sorted(found.items(), key=lambda pair: (pair[0][:2], -pair[1].entries))
    ]
    shown = [[*row[:4], *(None if s is None else duration(s) for s in row[4:])] for row in rows]
    exact = ([*row[:4], *(s and round(s, 1) for s in row[4:])] for row in rows)
    body = [
        table(
            ("Source", "Zone", "Class", "Entries", "Mean stay", "Longest stay"),
            shown,
            texts=3,
            alone=len({row[0] for row in rows}) == 1,
        ),
        download(
            survey.downloads, "zones", ("source", "zone", "class", "entries", "mean_s", "longest_s"), exact
        ),
    ]
    return Section("Zones", body, [(f"{sum(stays.entries for stays in found.values()):,}", "zone entries")])
