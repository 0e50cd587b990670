import json
import math
import threading
from collections import Counter, defaultdict, deque
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import supervision as sv
from hypothesis import given
from hypothesis import strategies as st

from pipeline.checkpoint.codec import decode, encode
from pipeline.config.road import IncidentSettings
from pipeline.rules.tally import Tally
from pipeline.sources.packets import PacketMark
from sinks.checkpoint import CheckpointError
from trackers.track import Track

ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary() | st.fractions()
KEYS = st.integers() | st.text() | st.tuples(st.text(), st.none())
VALUES = st.recursive(
    ATOMS | st.datetimes().map(lambda time: time.replace(fold=0)) | st.timedeltas(),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


def again(value):
    return decode(encode(value))


@given(VALUES)
def test_plain_values_keep_their_types_and_every_digit(value):
    assert repr(again(value)) == repr(value)


def test_containers_keep_their_habits():
    ring, lists, counts, members = again([deque([1, 2], maxlen=2), defaultdict(list), Counter("aab"), {3, 4}])
    ring.append(3)
    lists["new"].append(1)
    assert (list(ring), lists, counts.most_common(1), members) == ([2, 3], {"new": [1]}, [("a", 2)], {3, 4})


def test_objects_come_back_with_attributes_slots_and_settings():
    values = [
        Tally(counts={"gate": {}}),
        PacketMark(1, None, 2, 3, 4, 5),
        IncidentSettings(stopped_s=7),
        sv.Detections(np.ones((1, 4)), data={"class_name": np.array(["car"])}),
        (datetime(2027, 1, 3, tzinfo=UTC), Fraction(1, 3), slice(1, None), frozenset("a")),
    ]
    assert [(type(value), value) for value in again(values)] == [(type(value), value) for value in values]
    assert again(Track(1.0, 0.5)).shown_until_s == math.inf


def test_shared_references_and_cycles_survive():
    track = Track(1.0, 0.5)
    track.path.append(track)
    first, second, by_track, observe = again([track, (track,), {track: 1}, track.observe])
    assert first is second[0] is first.path[0] is observe.__self__ is not track
    assert by_track[first] == 1


def test_arrays_keep_their_type_order_and_views():
    table = np.arange(12, dtype=np.float32).reshape(3, 4).copy()
    large = [np.zeros((600, 600), np.uint8), np.random.default_rng(0).integers(0, 255, 400_000, np.uint8)]
    values = [table, table[::-1, 1], np.asfortranarray(table), np.empty((0, 4)), np.array(True), *large]
    values += [np.float32(0.1), np.float64(0.1), np.str_("car"), np.str_(""), np.bool_(True)]
    copies = again(values)
    for copy, value in zip(copies, values, strict=True):
        assert type(copy) is type(value)
        np.testing.assert_array_equal(copy, value, strict=True)
    copies[1][0] = 99
    assert (copies[0][2, 1], copies[2].flags.f_contiguous) == (99, True)
    assert len(encode(large)) < 410_000


def test_outside_objects_are_swapped_for_their_counterparts():
    old, new = threading.Lock(), threading.Lock()
    assert decode(encode({"lock": old}, [old]), [new])["lock"] is new


class Foreign:
    pass


@pytest.mark.parametrize("value", [Foreign(), lambda: 0, iter([]), Path(), np.array([None]), print, object()])
def test_anything_else_is_refused(value):
    with pytest.raises(CheckpointError):
        encode([value])


@pytest.mark.parametrize(
    "node",
    [
        ["object", "subprocess:Popen", [], []],
        ["name", "builtins:eval"],
        ["name", "sinks.checkpoint:Path"],
        ["name", "sinks.checkpoint:os.system"],
        ["array", "|O", [1], "C", 0, 8, False],
        ["view", "|u1", [99], ["array", "|u1", [8], "C", 0, 8, False], 0, [1]],
        ["again", 5],
        ["nothing"],
    ],
)
def test_data_can_name_only_the_projects_own_classes_and_its_own_bytes(node):
    with pytest.raises(CheckpointError):
        decode(json.dumps(node).encode() + b"\n12345678")
