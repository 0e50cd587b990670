"""Choosing frames that differ from each other, and the split of each."""

from collections.abc import Mapping

import numpy as np

from pipeline.labelling.footage import Footage
from pipeline.labelling.survey import NOTICEABLE, Candidate, Survey, distances

_PARTS = 5
"""One part in this many is for validation."""
_LONGEST_PART_S = 60.0
_WIDEST_MARGIN_S = 2.0


def pick_frames(survey: Survey, count: int) -> dict[Candidate, str]:
    """Up to `count` candidates, in the footage's order, each with "train" or "val".

    Each pick is the frame least like any picked so far. Picking ends early once only repeats are left.
    """
    stills = {c: place for place, c in enumerate(c for c in survey.candidates if c.footage.is_still)}
    splits = {c: split for c in survey.candidates if (split := _split_of(c, survey.lengths_s, stills))}
    if not splits:
        return {}
    candidates = list(splits)
    signatures = np.stack([candidate.signature for candidate in candidates])
    is_val = np.array([split == "val" for split in splits.values()])
    val_count = min(round(count / _PARTS), int(is_val.sum()))
    room = {True: val_count, False: count - val_count}

    vectors = signatures.astype(np.float32)
    squares = np.einsum("ij,ij->i", vectors, vectors)
    nearest = np.full(len(candidates), np.inf)
    untried = np.ones(len(candidates), bool)
    picked: list[int] = []
    while (eligible := untried & np.where(is_val, room[True] > 0, room[False] > 0)).any():
        best = int(np.where(eligible, nearest, -np.inf).argmax())
        untried[best] = False
        if distances(signatures[picked], signatures[best]).min(initial=np.inf) >= NOTICEABLE:
            picked.append(best)
            room[bool(is_val[best])] -= 1
            # Plain squared distance ranks as well as `distances`, and is one matrix product.
            nearest = np.minimum(nearest, squares + squares[best] - 2 * (vectors @ vectors[best]))
    return {candidates[index]: splits[candidates[index]] for index in sorted(picked)}


def _split_of(
    candidate: Candidate, lengths_s: Mapping[Footage, float], stills: Mapping[Candidate, int]
) -> str | None:
    """Validation takes whole stretches of time. Frames beside them show the same objects, and go unused."""
    if candidate in stills:
        return "val" if stills[candidate] >= len(stills) - len(stills) // _PARTS else "train"
    length_s = lengths_s[candidate.footage]
    part_s = min(length_s / _PARTS, _LONGEST_PART_S)
    if not part_s:
        return "train"
    margin_s = min(part_s / 3, _WIDEST_MARGIN_S)
    # Counted back from the end, so that every video ends with a validation part.
    phase_s = (length_s - candidate.time_s) % (_PARTS * part_s)
    if candidate.time_s < margin_s:
        return "train"
    if phase_s <= part_s:
        return "val"
    return None if phase_s < part_s + margin_s or (phase_s > _PARTS * part_s - margin_s) else "train"
