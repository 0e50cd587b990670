"""Which sighting continues which track: the likeliest by place, size, look and class.

Overlap is useless when an object moves its own length between detections, so the cost is a
negative log-likelihood whose spread grows with the time since the track was seen.
"""

import numpy as np

from trackers.assignment import best_pairs
from trackers.motion import Motion, known
from trackers.sightings import Sightings

_BOX_NOISE = 0.14
"""Of the box's size."""
_WANDER = 0.4
"""Box sizes a second."""
_TRAVEL_NOISE = 0.25
"""Of the distance travelled."""
_UNKNOWN_SPEED = 3.0
"""Box sizes a second, for a track whose velocity is a guess."""
_SIZE_NOISE = 0.17
_SIZE_DRIFT = 0.3
_APPEARANCE_COST = 40.0
_CLASS_COST = 1.5
_NEWCOMER_COST = 3.0
_ABSENCE_COST = 1.5
"""For each second that a track has been missing."""
_ECHO_COST = 1.0
_SCORE_GAIN = 2.0
_CONFIDENT_LIMIT = 15.0
_WEAK_LIMIT = 10.0


def match(time_s: float, tracks: Motion, seen: Sightings, confidence: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `tracks` and of `seen`, paired. Confident sightings choose first; weak ones must fit better."""
    rows, columns = _candidates(time_s, tracks, seen)
    costs = _costs(time_s, tracks[rows], seen[columns])
    confident = seen.score[columns] >= confidence
    first = _assign(rows[confident], columns[confident], _CONFIDENT_LIMIT - costs[confident])
    free = np.ones(len(tracks.hits), bool)
    free[first[0]] = False
    rest = ~confident & free[rows]
    second = _assign(rows[rest], columns[rest], _WEAK_LIMIT - costs[rest])
    return np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1]])


def _candidates(time_s: float, tracks: Motion, seen: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """The pairs near enough to be worth pricing, which keeps crowds cheap."""
    elapsed = (time_s - tracks.seen_s)[:, None]
    travel = known(tracks.velocity) * elapsed
    speed = np.where(tracks.hits[:, None] > 1, 2.0, 4 * _UNKNOWN_SPEED)
    reach = np.exp(tracks.log_size) * (0.8 + speed * elapsed) + np.abs(travel).max(axis=1, keepdims=True)
    expected = tracks.centre + travel
    rows, columns = np.nonzero(np.abs(expected[:, :1] - seen.centre[:, 0]) < reach[:, :1])
    near = np.abs(expected[rows, 1] - seen.centre[columns, 1]) < reach[rows, 1]
    return rows[near], columns[near]


def _costs(time_s: float, tracks: Motion, seen: Sightings) -> np.ndarray:
    """The cost of each row of `tracks` against the same row of `seen`."""
    elapsed = (time_s - tracks.seen_s)[:, None]
    log_size, expected_log_size = np.log(seen.size), tracks.expected_log_size(time_s)
    size = np.exp((log_size + expected_log_size) / 2)

    # The mean of the velocities at both ends follows a vehicle that perspective speeds up or slows.
    mean_velocity = (tracks.velocity + seen.velocity) / 2
    velocity = np.where(np.isnan(mean_velocity), np.fmax(tracks.velocity, seen.velocity), mean_velocity)
    guessed = np.isnan(mean_velocity[:, :1]) & (tracks.hits[:, None] == 1)
    travel = known(velocity) * elapsed
    drift = np.where(guessed, _UNKNOWN_SPEED, _WANDER) * np.minimum(elapsed, 1.5)
    spread = _BOX_NOISE**2 + drift**2 + _TRAVEL_NOISE**2 * (travel**2).sum(axis=1, keepdims=True) / size**2
    miss = (seen.centre - tracks.centre - travel) / size
    place = (miss**2 / spread + np.log(spread / _BOX_NOISE**2) / 2).sum(axis=1)

    size_spread = _SIZE_NOISE**2 + (_SIZE_DRIFT * np.minimum(elapsed, 1.0)) ** 2
    # Heavy tails: a box can halve at once behind an occluder.
    shape = 2 * np.log1p((log_size - expected_log_size) ** 2 / size_spread / 2).sum(axis=1)
    look = _APPEARANCE_COST * np.abs(tracks.appearance - seen.appearance).mean(axis=1)
    prior = (
        _CLASS_COST * (tracks.class_id != seen.class_id)
        + _ABSENCE_COST * (tracks.seen_s.max(initial=0) - tracks.seen_s)
        + _NEWCOMER_COST * ~tracks.confirmed
        + _ECHO_COST * seen.echo
        - _SCORE_GAIN * seen.score
    )
    return place + shape + look + prior


def _assign(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    worthwhile = gains > 0
    rows, columns, gains = rows[worthwhile], columns[worthwhile], gains[worthwhile]
    contested = (np.bincount(rows)[rows] > 1) | (np.bincount(columns)[columns] > 1)
    if not contested.any():
        return rows, columns
    track_rows, row_places = np.unique(rows[contested], return_inverse=True)
    sighting_rows, column_places = np.unique(columns[contested], return_inverse=True)
    table = np.zeros((len(track_rows), len(sighting_rows)))
    table[row_places, column_places] = gains[contested]
    chosen_rows, chosen_columns = best_pairs(table)
    return (
        np.concatenate([rows[~contested], track_rows[chosen_rows]]),
        np.concatenate([columns[~contested], sighting_rows[chosen_columns]]),
    )
