import math
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.measure.conditions import Conditions
from tests.pipeline.rules.road.acting import (
    Actor,
    drive,
    events_from,
    incidents,
    kinds,
    rules_for,
    scenes,
    stand,
    stream,
)

TWO_WAY = [*stream(400, 20), *stream(500, 20, down=False)]


def drawn(direction):
    return {"carriageways": {"all": {"points": [0, 0, 1, 0, 1, 1, 0, 1], "direction": direction}}}


@settings(max_examples=12)
@given(st.floats(0, 2 * math.pi))
def test_the_flow_is_learnt_whichever_way_the_road_runs(angle):
    x, y = 400 * math.cos(angle), 400 * math.sin(angle)

    def journey(start_s, way):
        return Actor([(start_s, 500 - way * x, 500 - way * y), (start_s + 3, 500 + way * x, 500 + way * y)])

    [(start, end)] = incidents([*(journey(2 * n, 1) for n in range(6)), journey(15, -1)], 25)
    assert (start.type, start.track_id, start.data["basis"]) == ("wrong_way", 7, "learnt")
    assert start.media_s < 16.5 and "interrupted" not in end.data


def test_each_lane_has_its_own_flow():
    assert not kinds(TWO_WAY, 25)
    assert kinds([*TWO_WAY, drive(25, 500)], 30) == ["wrong_way"]


def test_a_junction_has_no_flow():
    across = [Actor([(t, 50, 500), (t + 4, 950, 500)]) for t in range(1, 40, 3)]
    both_ways = [drive(t, 500, down=t % 2 == 0) for t in range(0, 40, 3)]
    assert not kinds([*across, *both_ways], 45)


def test_a_drawn_direction_holds_from_the_first_vehicle():
    [(start, _)] = incidents([drive(0, 400), drive(0, 600, down=False)], 6, drawn("down"))
    assert (start.track_id, start.rule, start.data["basis"]) == (2, "all", "drawn")
    assert not kinds([*TWO_WAY, drive(25, 500)], 30, drawn("any"))


def test_rolling_back_a_little_is_none():
    assert not kinds([Actor([(0, 500, 100), (2, 500, 500), (4, 500, 420), (6, 500, 900)])], 8, drawn("down"))


def test_a_new_id_continues_the_incident_but_a_follower_is_another():
    pieces = [Actor([(0, 500, 950), (2, 500, 550)]), Actor([(2.6, 500, 430), (4.5, 500, 50)])]
    assert len(incidents(pieces, 10, drawn("down"))) == 1
    assert len(incidents([pieces[0], drive(2.2, 500, down=False)], 10, drawn("down"))) == 2


def test_all_of_a_platoon_are_found_and_a_lasting_contraflow_is_learnt():
    found = incidents([*stream(500, 30), *stream(500, 220, down=False, from_s=35)], 225)
    starts_s = [start.media_s for start, _ in found]
    assert sum(time_s < 95 for time_s in starts_s) == 20 and max(starts_s) < 175


def test_each_view_learns_for_itself_and_is_remembered():
    def away(time_s):
        return Conditions(view=int(25 < time_s < 35))

    found = incidents([*stream(500, 20), drive(27, 500, False), drive(37, 500, False)], 45, conditions=away)
    assert [round(start.media_s) for start, _ in found] == [38]


def test_a_pan_moves_no_vehicle():
    def panned(scene):
        scene.tracks.xyxy[:, 1::2] -= 100 * scene.time_s
        return replace(scene, offset=(0, -100 * scene.time_s))

    events = events_from(
        rules_for(incidents=True, **drawn("down")), map(panned, scenes([stand(0, 6, 500, 900)], 6))
    )
    assert [event.type for event in events] == ["track"]
