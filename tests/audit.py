"""What must hold of a results folder and its topic after any crash. Shared by tests and benchmarks."""

import json
from collections import Counter

from sinks.store import Store


def stored(out):
    """The store's events as JSON text, in order."""
    with Store(out) as store:
        return [body for _, body in store.after(0, -1)]


def logged(out):
    files = [*sorted(out.glob("events.*.jsonl")), out / "events.jsonl"]
    return b"".join(file.read_bytes() for file in files).decode().splitlines(keepends=True)


def folder_faults(out):
    """Descriptions of whatever is wrong with the folder of a run that has ended."""
    bodies = stored(out)
    events = [json.loads(body) for body in bodies]
    with Store(out) as store:
        intact, records = store.value("PRAGMA integrity_check") == "ok", store.records()
    crossed = Counter(
        (e["source"], e["rule"], e["data"]["direction"], e["label"])
        for e in events
        if e["type"] == "crossing"
    )
    counted = {
        (record["name"], line, way, label): count
        for record in records
        for line, ways in record["tally"]["counts"].items()
        for way, labels in ways.items()
        for label, count in labels.items()
    }
    tracks = [(e["source"], e["track_id"]) for e in events if e["type"] == "track"]
    return _failed(
        {
            "the store is damaged": intact,
            "events.jsonl differs from the store": logged(out) == [f"{body}\n" for body in bodies],
            "an id is stored twice": len({e["id"] for e in events}) == len(events),
            "a track id was used twice": len(set(tracks)) == len(tracks),
            "the counts are not the sums of the events": counted == crossed,
        }
    )


def topic_faults(out, records):
    """The same for a topic's records. Repeats are allowed, if they are identical."""
    bodies = stored(out)
    received = list(dict.fromkeys(record.value.decode() for record in records))

    def by_source(texts):
        return sorted(texts, key=lambda text: json.loads(text)["source"])

    return _failed(
        {
            "a stored event is not on the topic": set(bodies) <= set(received),
            "an event on the topic is not in the store": set(received) <= set(bodies),
            "an id has two meanings": len({json.loads(text)["id"] for text in received}) == len(received),
            "a source's events are out of order": by_source(received) == by_source(bodies),
            "a key is not the source": all(r.key.decode() == json.loads(r.value)["source"] for r in records),
        }
    )


def _failed(checks):
    return [fault for fault, passed in checks.items() if not passed]
