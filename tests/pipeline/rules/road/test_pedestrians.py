from tests.pipeline.rules.road.acting import Actor, drive, incidents, kinds, stand, stream

PERSON = {"label": "person", "size": (24, 60)}
LANES = [*stream(460, 14), *stream(540, 14)]
DRAWN = {"carriageways": {"road": [400, 0, 600, 0, 600, 1000, 400, 1000]}}


def walk(*waypoints):
    return Actor(list(waypoints), **PERSON)


def test_crossing_the_lanes_where_vehicles_drove_is_one_incident():
    [(start, end)] = incidents([*LANES, walk((20, 350, 500), (28, 650, 500))], 35)
    assert start.type == "pedestrian" and 22 < start.media_s < 25 and "interrupted" not in end.data


def test_the_pavement_and_a_square_without_traffic_are_not_road():
    assert not kinds([*LANES, walk((15, 620, 200), (30, 620, 800))], 30)
    assert not kinds([walk((0, 350, 500), (8, 650, 500))], 10)


def test_a_drawn_road_needs_no_traffic_and_a_new_id_is_the_same_person():
    assert kinds([walk((0, 410, 500), (4, 500, 500)), walk((5, 510, 500), (9, 590, 500))], 15, DRAWN) == [
        "pedestrian"
    ]


def test_riders_and_passengers_are_not_on_foot():
    slowly = {"start_s": 0, "x": 500, "seconds": 30}
    assert not kinds([drive(**slowly, **PERSON), drive(**slowly, label="motorcycle")], 10, DRAWN)
    assert not kinds([drive(**slowly, **PERSON), drive(**slowly, label="truck", size=(150, 200))], 10, DRAWN)
    assert not kinds([*LANES, drive(20, 460, seconds=8, **PERSON)], 30)


def test_a_rider_whose_bike_is_not_detected_crawls_and_waits_with_the_queue():
    def crawl(x, **traits):
        return Actor([(0, x, 300), (8, x, 460), (40, x, 460)], **traits)

    assert "pedestrian" not in kinds([crawl(450), crawl(520, **PERSON)], 40, DRAWN)


def test_someone_standing_counts_but_a_faint_thing_that_never_moves_does_not():
    assert kinds([stand(0, 9, 500, 500, **PERSON)], 9, DRAWN) == ["pedestrian"]
    assert not kinds([stand(0, 9, 500, 500, confidence=0.3, **PERSON)], 9, DRAWN)


def test_crossing_at_a_slant_beside_slow_traffic_is_not_riding():
    traffic = drive(0, 440, seconds=20)
    assert "pedestrian" in kinds([traffic, walk((0, 450, 60), (8, 590, 300))], 9, DRAWN)
