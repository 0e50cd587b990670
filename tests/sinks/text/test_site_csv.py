import csv

from sinks.text.site_csv import SiteCsv
from tests.sinks.making import event

DAY = {
    "day": "2027-06-01", "arrival": "2027-06-01T07:02:11+02:00", "departure": "2027-06-01T16:40:00+02:00",
    "arrival_s": 131.0, "departure_s": 34_800.0, "working_s": 5400.0, "travelling_s": 0.0, "idle_s": 1800.0,
    "unobserved_s": 90.0, "utilisation": 0.75, "visits": 0, "status": "on_site",
}  # fmt: skip


def commit(store, table, number, track_id=1, **data):
    events = [event(number, type="daily", track_id=track_id, label="=excavator", data=DAY | data)]
    store.commit(events, {})
    table.follow(events)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_latest_totals_replace_earlier_ones(store, tmp_path):
    table = SiteCsv(store)
    commit(store, table, 1, track_id=2)
    commit(store, table, 2)
    commit(store, table, 3, working_s=7200.0, status="left")
    table.close()
    first, second = rows(tmp_path / "machines.csv")
    assert (first["id"], first["working_h"], first["status"], second["working_h"]) == (
        "1",
        "2.0",
        "left",
        "1.5",
    )
    assert (first["machine"], first["arrival"]) == ("'=excavator", "2027-06-01 07:02:11")
    assert not (tmp_path / "visits.csv").exists()


def test_a_later_run_catches_up_with_the_store(store, tmp_path):
    store.commit([event(1, type="daily", track_id=1, data=DAY), event(2, type="daily", data={"own": 1})], {})
    SiteCsv(store).close()
    assert len(rows(tmp_path / "machines.csv")) == 1


def test_another_file_of_that_name_is_left_alone(store, tmp_path, caplog):
    (tmp_path / "machines.csv").write_text("hire,rate\n")
    commit(store, table := SiteCsv(store), 1)
    assert (tmp_path / "machines.csv").read_text() == "hire,rate\n"
    assert "Move it away" in caplog.text
    (tmp_path / "machines.csv").unlink()
    table.close()
    assert len(rows(tmp_path / "machines.csv")) == 1
