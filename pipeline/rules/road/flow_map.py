"""Where vehicles drive in one view, and which way: learnt from their tracks, one vote each."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.rules.boxes import Box
from pipeline.rules.road.movers import Mover

_CELLS = 96
"""Along the picture's longer side."""
_LEAST_TRAVEL = 1.0
_LONGEST_BALLOT_S = 20.0
_DOUBTED_FOR_S = 120.0
_MOST_DOUBTED = 200
_MOST_VOTES = 60.0
"""Older votes give way beyond this, so that a changed layout is learnt."""
_ROAD_VOTES = 3
_ONE_WAY = 0.85
"""The length of the mean heading. One vehicle in thirteen going the other way brings it down to this."""


class Flow(NamedTuple):
    heading: tuple[float, float] | None
    """None where traffic has no single direction."""
    pixels_per_s: float
    votes: float


class _Ballot(NamedTuple):
    opened_s: float
    velocities: np.ndarray
    """For each cell that the vehicle drove over."""


class FlowMap:
    def __init__(self, size: tuple[int, int]) -> None:
        self._scale = _CELLS / max(size)
        self._shape = math.ceil(size[1] * self._scale), math.ceil(size[0] * self._scale)
        self._sums = np.zeros((*self._shape, 4))
        """Votes, their headings across and down, and their speeds."""
        self._ballots: dict[int, _Ballot] = {}
        self._doubted: deque[tuple[float, np.ndarray, np.ndarray]] = deque(maxlen=_MOST_DOUBTED)
        self._suspects: set[int] = set()

    def learn(self, time_s: float, vehicles: list[Mover]) -> None:
        for vehicle in vehicles:
            if (step := vehicle.step) is None:
                continue
            if (ballot := self._ballots.get(vehicle.track_id)) is None:
                ballot = _Ballot(time_s, np.zeros((*self._shape, 2), np.float32))
                self._ballots[vehicle.track_id] = ballot
            corners = np.array(self._footprint(step.start) + self._footprint(vehicle.box), np.int32)
            velocity = step.heading[0] * step.pixels_per_s, step.heading[1] * step.pixels_per_s
            cv2.fillConvexPoly(ballot.velocities, cv2.convexHull(corners.reshape(-1, 2)), velocity)
            if time_s - ballot.opened_s > _LONGEST_BALLOT_S:
                self.count(time_s, vehicle)
        while self._doubted and time_s - self._doubted[0][0] > _DOUBTED_FOR_S:
            self._add(*self._doubted.popleft()[1:])

    def doubt(self, track_id: int) -> None:
        """Hold its vote back, so that one wrong-way driver does not excuse those who follow."""
        if track_id in self._ballots:
            self._suspects.add(track_id)

    def count(self, time_s: float, vehicle: Mover) -> None:
        """Take the vote of a vehicle that has passed."""
        ballot = self._ballots.pop(vehicle.track_id, None)
        if ballot is not None and vehicle.travelled >= _LEAST_TRAVEL:
            velocities = ballot.velocities.view(np.complex64).ravel()
            cells = np.flatnonzero(velocities != 0)
            if vehicle.track_id in self._suspects:
                self._doubted.append((time_s, cells, velocities[cells]))
            else:
                self._add(cells, velocities[cells])
        self._suspects.discard(vehicle.track_id)

    def abandon(self) -> None:
        """Drop the votes of vehicles that were still passing when the view was lost."""
        self._ballots, self._suspects = {}, set()

    def flow_under(self, box: Box) -> Flow | None:
        """None until enough vehicles have passed there."""
        left, top, right, bottom = box
        votes, across, down, speeds = self._sums[
            self._cell((left + right) / 2, bottom - 0.15 * (bottom - top))
        ].tolist()
        if votes < _ROAD_VOTES:
            return None
        length = math.hypot(across, down)
        return Flow(
            (across / length, down / length) if length >= _ONE_WAY * votes else None, speeds / votes, votes
        )

    def is_road(self, x: float, y: float, lane_gap: float) -> bool:
        """Whether vehicles drive here, or on both sides within `lane_gap` pixels."""
        row, column = self._cell(x, y)
        votes, reach = self._sums[..., 0], int(lane_gap * self._scale)
        if votes[row, column] >= _ROAD_VOTES:
            return True
        return any(
            min(line[max(0, at - cells) : at + 1].max(), line[at : at + cells + 1].max()) >= _ROAD_VOTES
            # Perspective shortens the ground up the picture.
            for line, at, cells in ((votes[row], column, reach), (votes[:, column], row, reach // 3))
        )

    def _add(self, cells: np.ndarray, velocities: np.ndarray) -> None:
        speeds, sums = np.abs(velocities), self._sums.reshape(-1, 4)
        votes = [np.ones(len(cells)), velocities.real / speeds, velocities.imag / speeds, speeds]
        totals = sums[cells] + np.column_stack(votes)
        sums[cells] = totals * np.minimum(1, _MOST_VOTES / totals[:, :1])

    def _footprint(self, box: Box) -> list[float]:
        """The part of a box that is road from any angle: the rest may be roof, or the verge behind."""
        scale = self._scale
        left, top, right, bottom = box[0] * scale, box[1] * scale, box[2] * scale, box[3] * scale
        inset, height = 0.15 * (right - left), bottom - top
        left, right, low, high = left + inset, right - inset, bottom - 0.05 * height, bottom - 0.3 * height
        return [left, low, left, high, right, low, right, high]

    def _cell(self, x: float, y: float) -> tuple[int, int]:
        rows, columns = self._shape
        row, column = int(y * self._scale), int(x * self._scale)
        if 0 <= row < rows and 0 <= column < columns:
            return row, column
        return min(max(0, row), rows - 1), min(max(0, column), columns - 1)
