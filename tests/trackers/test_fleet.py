import numpy as np
import pytest
import supervision as sv

from trackers.machines.fleet import Fleet
from trackers.machines.naming import without_people

NAMES = ["excavator", "dump_truck", "wheel_loader"]
ORANGE, YELLOW, BLUE = (0.1, 0.4, 0.9), (0.1, 0.85, 0.9), (0.8, 0.4, 0.1)


def seen(x, label="excavator", colour=ORANGE, width=200, score=0.8):
    return [x, 300, x + width, 450], NAMES.index(label), score, colour * 4


def follow(script, seconds, fleet=None, can_see=lambda time_s: True):
    """The labels that each id was shown under, and the times at which ids ended."""
    fleet, next_id, labels, ended = fleet or Fleet(NAMES, (1000, 600), 0.3, range(3)), 10, {}, {}
    before = None
    for time_s in np.arange(0, seconds, 0.5):
        boxes, class_ids, scores, colours = (np.array([row[n] for row in script(time_s)]) for n in range(4))
        found = sv.Detections(
            boxes.reshape(-1, 4).astype(float), confidence=scores, class_id=class_ids.astype(int),
            data={"appearance": colours.reshape(-1, 12)},
        )  # fmt: skip
        fleet.update(time_s, found, np.zeros(2))
        for machine in fleet.in_view:
            machine.disturbance = machine.misses
            moved = not machine.misses and before is not None and machine.box.tolist() not in before
            machine.movement.add(time_s, float(moved), 0.2 * moved)
        next_id = fleet.prove(next_id)
        fleet.expire(time_s)
        before = boxes.tolist()
        shown, over = fleet.release(time_s - 3, can_see(time_s))
        assert len({machine.track.track_id for machine, _ in shown}) == len(shown)
        for machine, _ in shown:
            labels.setdefault(machine.track.track_id, set()).add(fleet.label(machine))
        ended |= {machine.track.track_id: time_s for machine in over}
    return labels, ended


def test_an_arm_that_swings_and_is_boxed_alone_is_one_machine():
    def script(time_s):
        arm = [seen(450, width=130, score=0.9)] if time_s % 10 > 7 else []
        return [seen(200, width=380 if time_s % 10 > 5 else 180), *arm]

    assert follow(script, 40) == ({10: {"excavator"}}, {})


def test_a_spell_under_another_name_changes_nothing():
    def script(time_s):
        return [seen(200, "wheel_loader" if 20 < time_s < 30 else "excavator")]

    assert follow(script, 40)[0] == {10: {"excavator"}}


@pytest.mark.parametrize(
    ("label", "colour", "ids"), [("excavator", ORANGE, 1), ("excavator", BLUE, 2), ("dump_truck", ORANGE, 2)]
)
def test_what_comes_back_after_driving_off(label, colour, ids):
    def script(time_s):
        if time_s < 12:
            return [seen(min(800, 300 + 50 * time_s) + time_s / 100, label)]
        return [seen(800 - 50 * (time_s - 300), label, colour)] if time_s >= 300 else []

    labels, ended = follow(script, 310)
    assert len(labels) == ids and ended[10] < 25


def test_a_twin_that_arrives_does_not_take_a_hidden_machines_id():
    def script(time_s):
        twin = [seen(max(600, 800 - 50 * (time_s - 30)))] if time_s >= 30 else []
        return twin + [seen(100)] * int(not 10 < time_s < 100)

    assert list(follow(script, 110)[0]) == [10, 11]


def test_a_parked_truck_is_not_forgotten_in_the_dark():
    def script(time_s):
        return [] if 10 < time_s < 1900 else [seen(300, "dump_truck", YELLOW)]

    assert follow(script, 1910, can_see=lambda time_s: not 10 < time_s < 1900) == ({10: {"dump_truck"}}, {})


def test_a_worker_is_no_machine_and_a_machine_taken_for_one_still_is():
    boxes = sv.Detections(np.array([[0, 0, 20, 40], [100, 0, 300, 150], [400, 0, 440, 90]], float))
    assert without_people(boxes, boxes[:2]).xyxy[:, 0].tolist() == [100, 400]


def test_a_restart_knows_its_machines():
    fleet = Fleet(NAMES, (1000, 600), 0.3, range(3))
    fleet.remember(4, "dump_truck", [610, 300, 800, 450])
    fleet.remember(5, "crane", [0, 0, 9, 9])
    labels, _ = follow(lambda _: [seen(100), seen(600, "dump_truck", YELLOW)], 10, fleet)
    assert labels == {10: {"excavator"}, 4: {"dump_truck"}}
