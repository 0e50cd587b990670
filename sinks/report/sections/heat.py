"""Where things went: a heat map of tracks over a still, with the lines and zones."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from markupsafe import Markup

from sinks.errors import OutputError
from sinks.history.folder import FRAMES, PART_S
from sinks.history.tracks import SIDES, StoredPart
from sinks.jpeg import decoded, jpeg
from sinks.markup import tag
from sinks.report.coverage import Source
from sinks.report.sampling import evenly
from sinks.report.survey import Allowance, Section, Survey, address_of
from sinks.report.tables import counted, duration, note

_LEAST_MAPS, _MOST_MAPS, _MOST_PARTS = 4, 12, 48
_CELLS = 120
_OUTLINES = {"line": "#00e5ff", "zone": "#7cff6b", "carriageway": "#ffffff", "mask": "#ff5c5c"}


def heat(survey: Survey) -> Section | None:
    tracks, _ = survey.tracks
    ranked = [sorted(place.sources, key=lambda each: -tracks[each.name]) for place in survey.places]
    sources = [source for turn in zip_longest(*ranked) for source in turn if source]
    chosen = sources[: min(max(len(ranked), _LEAST_MAPS), _MOST_MAPS)]
    pictures = Allowance(1_200_000)
    figures = [_figure(survey, source, _MOST_PARTS // len(chosen), pictures) for source in chosen]
    if not (shown := sum(map(bool, figures))):
        return None
    body = [
        note(
            "The brighter a place, the more tracks had their centre on it. Standing there counts once.",
            f" These are {shown} of {len(sources):,} sources, the busiest of each group."
            * (len(chosen) < len(sources)),
        ),
        tag("div", figures, class_="pair" if shown > 1 else None),
    ]
    return Section("Where things went", body)


def _figure(survey: Survey, source: Source, most_parts: int, pictures: Allowance) -> Markup | None:
    history = survey.history(source.name)
    if not (about := history.about()) or (still := decoded(history.still())) is None:
        return None
    (width, height), (first_s, last_s) = about["size"], source.window
    parts = [path for start_s, path in history.parts(FRAMES) if first_s - PART_S < start_s < last_s]
    grid, tracks, covered_s = _passes(evenly(parts, most_parts), about, source.window)
    drawing = tag(
        "svg",
        tag(
            "image",
            href=address_of(jpeg(_painted(still, grid), 72)),
            width=width,
            height=height,
            preserveAspectRatio="none",
        ),
        [_outline(shape, width, height) for shape in about["shapes"][:100]],
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=f"Heat map of the tracks in {source.name}",
    )
    sample = f" in a sample of {duration(covered_s)}" if covered_s < 0.98 * source.footage_s else ""
    caption = tag("figcaption", tag("strong", source.name), f" {counted(tracks, 'track')}{sample}")
    return pictures.admit(tag("figure", drawing, caption, class_="map"))


def _passes(
    parts: Sequence[Path], about: dict[str, Any], window: tuple[float, float]
) -> tuple[np.ndarray, int, float]:
    """For each cell, the tracks that passed it; how many tracks there were; and in how many seconds."""
    cell = max(about["size"]) / _CELLS
    columns, rows = (max(round(side / cell), 1) for side in about["size"])
    visits, covered_s, done_s = [np.zeros(0, np.int64)], 0.0, window[0]
    for path in parts:
        with suppress(OutputError):
            part = StoredPart(path)
            frames, boxes = part.frames(), part.boxes()
            within = (frames["media_s"] >= done_s - 1e-3) & (frames["media_s"] < window[1])
            if not within.any() or part.note["size"] != about["size"]:
                continue
            done_s = float(frames["end_s"][within][-1])
            covered_s += done_s - frames["media_s"][within][0]
            first, last = frames["frame"][within][[0, -1]]
            kept = (boxes["frame"] >= first) & (boxes["frame"] <= last)
            left, top, right, bottom = (boxes[side][kept] for side in SIDES)
            centres = np.column_stack([left + right, top + bottom]) / (2 * cell)
            ids, points = _joined_up(boxes["track_id"][kept], centres)
            x, y = np.minimum(points.astype(int), (columns - 1, rows - 1)).T
            keys = (ids * rows + y) * columns + x
            visits.append(keys[np.diff(keys, prepend=-1) != 0])
    keys = np.sort(np.concatenate(visits))
    tracks, cells = np.divmod(keys[np.diff(keys, prepend=-1) != 0], rows * columns)
    grid = np.bincount(cells, minlength=rows * columns).reshape(rows, columns)
    return grid, int(np.count_nonzero(np.diff(tracks, prepend=-1))), covered_s


def _joined_up(ids: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a point in each cell on the way, so that a low frame rate does not leave a row of dots."""
    moves = np.diff(points, axis=0, append=points[-1:]) * (np.diff(ids, append=-1) == 0)[:, None]
    steps = np.maximum(abs(moves[:, 0]), abs(moves[:, 1])).astype(int) + 1
    rows = np.repeat(np.arange(len(ids)), steps)
    shares = (np.arange(len(rows)) - (steps.cumsum() - steps)[rows]) / steps[rows]
    return ids[rows], points[rows] + moves[rows] * shares[:, None]


def _painted(still: np.ndarray, grid: np.ndarray) -> np.ndarray:
    if not grid.any():
        return still
    smooth = cv2.GaussianBlur(grid.astype(np.float32), (0, 0), 0.8)
    levels = np.sqrt(np.minimum(smooth / np.sort(smooth[grid > 0])[np.count_nonzero(grid) * 98 // 100], 1))
    cover = np.minimum(levels * 2, 0.85)[..., None]
    colours = cv2.applyColorMap((60 + 195 * levels).astype(np.uint8), cv2.COLORMAP_INFERNO)
    # Mixed at the size of the grid, so that only two steps work on the whole picture.
    paint, through = (
        cv2.resize(layer.astype(np.uint8), still.shape[1::-1])
        for layer in (colours * cover, np.repeat((1 - cover) * 215, 3, axis=2))
    )
    return cv2.add(cv2.multiply(still, through, scale=1 / 255), paint)


def _outline(shape: dict[str, Any], width: int, height: int) -> list[Markup]:
    points, colour = shape["points"][:200], _OUTLINES.get(shape["kind"], "#ffffff")
    size = max(width, height * 16 / 9) / 42
    x, y = min(points)
    at = {
        "x": min(max(x, size / 2), width - 5 * size),
        "y": min(max(y - size / 2, 1.2 * size), height - size),
    }
    return [
        tag("polygon", points=" ".join(f"{x:.0f},{y:.0f}" for x, y in points), stroke=colour),
        tag("text", shape["name"], fill=colour, font_size=size, stroke_width=size / 5, **at),
    ]
