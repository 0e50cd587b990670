"""Incidents: how many of each kind, and the latest with their pictures."""

import itertools
import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from markupsafe import Markup

from sinks.jpeg import decoded, jpeg
from sinks.markup import tag
from sinks.report.scope import UNIX_TIME, text
from sinks.report.survey import Allowance, Section, Survey, address_of
from sinks.report.tables import download, duration, note, table

_TITLES = {
    "wrong_way": "Wrong-way driver",
    "stopped": "Stopped vehicle",
    "pedestrian": "Pedestrian on the road",
    "congestion": "Congestion",
    "speeding": "Speeding",
    "proximity": "Person near a machine",
    "intrusion": "Intrusion",
    "after_hours": "Activity after hours",
}
INCIDENT_TYPES = tuple(_TITLES)
_MOST_READ, _MOST_CARDS = 5000, 24
_OF_THE_START = ("snapshot", "clip", "other_box")
_THUMBNAIL = 400, 225
_OF_TYPES = "type IN ({})".format(", ".join(f"'{kind}'" for kind in _TITLES))
_CSV_HEADS = (
    "type", "source", "rule", "class", "track_id", "start", "zone", "start_s", "duration_s", "detail",
    "snapshot", "clip", "id",
)  # fmt: skip


@dataclass
class _Incident:
    event: dict[str, Any]
    data: dict[str, Any]
    """The start's, with what the end adds."""
    start_s: float
    unix: float | None

    def number(self, key: str) -> float | None:
        return value if isinstance(value := self.data.get(key), int | float) else None

    @property
    def detail(self) -> str:
        forms = {
            "speed_kmh": "{:.0f} km/h",
            "limit_kmh": "limit {:.0f}",
            "distance_m": "about {:.1f} m apart" if self.data.get("estimated") else "{:.1f} m apart",
            "vehicles": "{:.0f} vehicles",
        }
        parts = [form.format(value) for key, form in forms.items() if (value := self.number(key)) is not None]
        return ", ".join(
            [*parts, *(str(self.data[key]) for key in ("other_label", "kind") if self.data.get(key))]
        )

    @property
    def length(self) -> str:
        if (length_s := self.number("duration_s")) is None:
            return "No end was seen"
        return ("For at least " if self.data.get("interrupted") else "For ") + duration(length_s)


def incidents(survey: Survey) -> Section | None:
    totals = {
        (kind, source): count
        for kind, source, count in survey.rows(
            "type, source, count(*)", f"{_OF_TYPES} AND {text('state')} = 'start'", "GROUP BY type, +source"
        )
    }
    if not totals:
        return _none_found(survey)
    by_kind: Counter[str] = Counter()
    for (kind, _), count in totals.items():
        by_kind[kind] += count
    found, pictures = _read(survey, by_kind), Allowance(900_000)
    # The latest of each kind, so that a thousand speeders cannot hide one wrong-way driver.
    counters = {kind: itertools.count() for kind in by_kind}
    turns = [next(counters[each.event["type"]]) for each in found]
    shown = sorted(sorted(range(len(found)), key=turns.__getitem__)[:_MOST_CARDS])
    cards = [_card(survey, found[index], pictures) for index in shown]
    rows = [[title, by_kind[kind]] for kind, title in _TITLES.items() if by_kind[kind]]
    listed = "incidents" if len(found) == by_kind.total() else f"latest-{len(found)}-incidents"
    body = [
        tag("div", table(("Kind", "Incidents"), rows), class_="narrow"),
        download(survey.downloads, listed, _CSV_HEADS, (_row(survey, each) for each in found)),
        note(f"The latest of each kind: {len(cards)} of {by_kind.total():,}.")
        if len(cards) < len(found)
        else None,
        tag("ul", cards, class_="cards"),
    ]
    return Section("Incidents", body, [(f"{by_kind.total():,}", "incident" + "s" * (by_kind.total() != 1))])


def _none_found(survey: Survey) -> Section | None:
    """Worth saying only if they were looked for."""
    for place in survey.places:
        settings = (survey.history(place.sources[0].name).about() or {}).get("settings", {})
        if settings.get("incidents") is not None or settings.get("safety") is not None:
            return Section("Incidents", [tag("p", "None was detected.")], [("0", "incidents")])
    return None


def _read(survey: Survey, by_kind: Counter[str]) -> list[_Incident]:
    """Newest first."""
    found = []
    where, values = survey.scope.where(ranged=False)
    for kind in by_kind:
        starts = survey.rows(
            f"position, {UNIX_TIME}, body",
            f"type = :type AND {text('state')} = 'start'",
            f"ORDER BY position DESC LIMIT {_MOST_READ // len(by_kind)}",
            type=kind,
        )
        ends = survey.store.rows(
            f"SELECT position, NULL, body FROM events WHERE type = :type AND position > :after "
            f"AND {text('state')} = 'end' AND {where} ORDER BY position LIMIT {4 * _MOST_READ}",
            values | {"type": kind, "after": starts[-1][0]},
        )
        begun: dict[str, _Incident] = {}
        for _, unix, body in sorted([*starts, *ends]):
            data = (event := json.loads(body))["data"]
            key = repr((event["source"], event["rule"], event["track_id"], data.get("other_track_id")))
            if data["state"] == "start":
                media_s = event["media_s"] or 0
                found.append(each := _Incident(event, data, media_s, unix))
                if (since_s := each.number("since_s")) is not None and 0 <= media_s - since_s < 86_400:
                    each.start_s, each.unix = since_s, unix and unix - (media_s - since_s)
                begun[key] = each
            elif ended := begun.pop(key, None):
                pictured = {key: ended.data[key] for key in _OF_THE_START if key in ended.data}
                ended.data = ended.data | data | pictured
    return sorted(found, key=lambda each: (each.unix or 0, each.event["source"], each.start_s), reverse=True)


def _row(survey: Survey, each: _Incident) -> list[Any]:
    return [
        *map(each.event.get, ("type", "source", "rule", "label", "track_id")),
        *(survey.cell_time(each.unix), survey.utc_offset(each.unix), each.start_s, each.number("duration_s")),
        *(each.detail, each.data.get("snapshot"), each.data.get("clip"), each.event["id"]),
    ]


def _card(survey: Survey, each: _Incident, pictures: Allowance) -> Markup:
    event, title = each.event, _TITLES[each.event["type"]]
    content = _thumbnail(survey, each)
    image = content and pictures.admit(tag("img", src=address_of(content), alt=f"{title}, as it began"))
    return tag(
        "li",
        image,
        tag("strong", title),
        tag("span", survey.when(each.start_s, each.unix) + " into the footage" * (each.unix is None)),
        tag("span", each.length),
        tag(
            "span",
            ", ".join(filter(None, (event["source"], event["rule"], event["label"], each.detail)))[:300],
        ),
    )


def _thumbnail(survey: Survey, each: _Incident) -> bytes | None:
    """The part of the snapshot around the object, with room to see where it is."""
    try:
        path = (survey.folder / str(each.data.get("snapshot"))).resolve()
        ours = path.is_relative_to((survey.folder / "media").resolve())
        image = decoded(path.read_bytes()) if ours else None
    except (OSError, ValueError):  # The cap on media has deleted it.
        return None
    if image is None:
        return None
    height, width = image.shape[:2]
    scale = width / (survey.sources[each.event["source"]].record.get("width") or width)
    boxes = [box for box in (each.event["box"], each.data.get("other_box")) if isinstance(box, list)]
    corners = scale * np.reshape(boxes or (0, 0, width, height), (-1, 2))
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    aspect = _THUMBNAIL[0] / _THUMBNAIL[1]
    wide = min(max(2 * (right - left), 2 * (bottom - top) * aspect, width / 2.5), width)
    high = min(wide / aspect, height)
    x = round(min(max((left + right - wide) / 2, 0), width - wide))
    y = round(min(max((top + bottom - high) / 2, 0), height - high))
    part = image[y : y + max(round(high), 1), x : x + max(round(wide), 1)]
    size = _THUMBNAIL[0], max(round(_THUMBNAIL[0] * high / wide), 1)
    return jpeg(cv2.resize(part, size, interpolation=cv2.INTER_AREA), 75)
