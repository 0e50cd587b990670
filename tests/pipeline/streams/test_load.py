import logging

from pipeline.streams.load import LoadMeter


def test_overload_is_reported_once_and_so_is_its_end(caplog):
    caplog.set_level(logging.INFO, "pipeline")
    meter = LoadMeter("north")
    for second in range(61):
        meter.update(second, 3 + 2 * second, 5 * second, 0)
    assert (meter.overloaded, meter.detections_per_s) == (True, 2.0)
    for second in range(1, 21):
        meter.update(60 + second, 123 + 5 * second, 300, 0)
    assert (meter.overloaded, meter.detections_per_s) == (False, 5.0)
    assert [message.split(":")[0] for message in caplog.messages] == [
        "north is overloaded",
        "north is keeping up again.",
    ]


def test_dropped_frames_are_overload_but_warming_up_is_not():
    meter = LoadMeter("north")
    for totals in [(0, 1, 0, 0), (4, 2, 60, 0), (14, 52, 60, 0)]:
        meter.update(*totals)
        assert not meter.overloaded
    meter.update(24, 102, 60, 1)
    assert meter.overloaded
