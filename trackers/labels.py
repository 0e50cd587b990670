"""One label per track, by a vote of its sightings."""

from collections.abc import Collection, Sequence

import numpy as np

from trackers.track import Track

_BIKES = ("motorcycle", "motorbike", "bicycle")
_RIDER_SHARE = 0.15
_VEHICLES = ("car", "truck", "bus", *_BIKES)
_EXPECTED_SHARE = 0.3


class Labels:
    def __init__(self, class_names: Sequence[str], wanted: Collection[int] | None) -> None:
        self.names = np.array(class_names)
        self._wanted = frozenset(range(len(class_names)) if wanted is None else wanted)
        self._people = {index for index, name in enumerate(class_names) if name.lower() == "person"}
        self._bikes = [index for index, name in enumerate(class_names) if name.lower() in _BIKES]
        self._vehicles = {index for index, name in enumerate(class_names) if name.lower() in _VEHICLES}

    def vote(self, track: Track, class_id: int, score: float) -> None:
        votes = track.votes
        votes[class_id] = votes.get(class_id, 0.0) + score * score  # Confident views count for more.
        track.class_id = class_id if len(votes) == 1 else self._winner(votes)
        # A track that is shown stays shown, under the last wanted label that led the vote.
        if track.class_id in self._wanted:
            track.label_id = track.class_id

    def is_wanted(self, track: Track) -> bool:
        return track.class_id in self._wanted

    def _winner(self, votes: dict[int, float]) -> int:
        winner = max(votes, key=votes.__getitem__)
        lead = votes[winner]
        if winner in self._people:  # A rider is often all that is detected of a bike.
            winner = next((bike for bike in self._bikes if votes.get(bike, 0) > _RIDER_SHARE * lead), winner)
        if winner not in self._wanted and winner not in self._vehicles:
            # Asking for trucks says that they are expected, so a half-hearted "train" is likelier one too.
            wanted = {class_id: total for class_id, total in votes.items() if class_id in self._wanted}
            if sum(wanted.values()) > _EXPECTED_SHARE * lead:
                return max(wanted, key=wanted.__getitem__)
        return winner
