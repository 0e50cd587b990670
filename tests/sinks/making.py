"""Stores with made-up events."""

import json
import uuid

from sinks.event import Event


def event(number, **fields):
    """`frame` holds its number."""
    made = {"type": "note", "source": "north", "id": str(uuid.UUID(int=number)), "frame": number}
    return Event(**made | fields)


def numbers(bodies):
    return [json.loads(body)["frame"] for body in bodies]
