"""The store's tables. Users query them, so a change needs a new version and a migration."""

APPLICATION_ID = int.from_bytes(b"SCNW")
FORMAT_VERSION = 1
DIRECTION = "json_extract(body, '$.data.direction')"
"""A query must spell it exactly so to use the indexes."""


def number(key: str, body: str = "body") -> str:
    """SQL for a number in an event's `data`. Users' own rules may put anything there."""
    value = f"json_extract({body}, '$.data.{key}')"
    return f"CASE WHEN {value} BETWEEN -1e15 AND 1e15 THEN {value} END"


def _lane(row: str) -> str:
    direction = f"CAST(json_extract({row}.body, '$.data.direction') AS TEXT)"
    line, label = f"ifnull({row}.rule, 'line')", f"ifnull({row}.label, 'unknown')"
    return f"{row}.source, {line}, ifnull({direction}, 'any'), {label}"


SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE events (
    position INTEGER PRIMARY KEY AUTOINCREMENT,  -- The order of commits. Never used twice.
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    type TEXT NOT NULL,
    rule TEXT,
    label TEXT,
    time TEXT,
    media_s REAL,
    stored_at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400),  -- Unix time.
    body TEXT NOT NULL  -- The event's JSON, exactly as it is published.
);
-- Each lists one value's events in order, with the columns that a narrower filter would test.
CREATE INDEX events_by_source ON events (source, position, type, label);
CREATE INDEX events_by_type ON events (type, position, label);
CREATE INDEX events_by_label ON events (label, position);
CREATE INDEX events_by_time ON events (time);

-- Any filter is a few of these kinds, and each kind's events are one stretch of an index, in time order.
CREATE TABLE kinds (type TEXT NOT NULL, rule TEXT, label TEXT, direction);
CREATE INDEX kinds_by_all ON kinds (type, rule, label, direction);
CREATE INDEX events_by_kind ON events (type, rule, label, {DIRECTION}, time);
CREATE INDEX events_by_source_and_kind ON events (source, type, rule, label, {DIRECTION}, time);
CREATE TRIGGER note_kind AFTER INSERT ON events BEGIN
    INSERT INTO kinds SELECT new.type, new.rule, new.label, json_extract(new.body, '$.data.direction')
    WHERE NOT EXISTS (
        SELECT 1 FROM kinds WHERE type = new.type AND rule IS new.rule AND label IS new.label
        AND direction IS json_extract(new.body, '$.data.direction')
    );
END;

-- What a report needs of each crossing. Parsing a million bodies would take it several times as long.
CREATE TABLE crossings (
    source TEXT, line TEXT, direction TEXT, label TEXT, position INTEGER,
    unix_ms INTEGER, media_ms INTEGER, crossed_ms INTEGER, speed_kmh REAL,
    PRIMARY KEY (source, line, direction, label, position)
) WITHOUT ROWID;
CREATE TRIGGER note_crossing AFTER INSERT ON events WHEN new.type = 'crossing' BEGIN
    INSERT INTO crossings VALUES (
        {_lane("new")}, new.position,
        round((julianday(new.time) - 2440587.5) * 86400000),
        round(ifnull(new.media_s, 0) * 1000),
        round(coalesce({number("crossed_s", "new.body")}, new.media_s, 0) * 1000),
        {number("speed_kmh", "new.body")}
    );
END;
CREATE TRIGGER forget_crossing AFTER DELETE ON events WHEN old.type = 'crossing' BEGIN
    DELETE FROM crossings WHERE (source, line, direction, label, position) = ({_lane("old")}, old.position);
END;

CREATE TABLE sources (name TEXT PRIMARY KEY, record TEXT NOT NULL);

CREATE TABLE checkpoints (source TEXT PRIMARY KEY, state BLOB NOT NULL);  -- Of files that can be continued.
CREATE TABLE segments (  -- The files of a joined source.
    source TEXT NOT NULL,
    position INTEGER NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    media_s REAL NOT NULL,  -- Where it begins in the source.
    problem TEXT,  -- Why some or all of it could not be read.
    PRIMARY KEY (source, position)
) WITHOUT ROWID;

CREATE TABLE destinations (
    name TEXT PRIMARY KEY,
    settings TEXT NOT NULL,  -- JSON, without secrets.
    types TEXT,  -- A JSON list of the event types that it takes, or NULL for all.
    position INTEGER NOT NULL DEFAULT 0  -- Events up to here are acknowledged or set aside.
);
CREATE TABLE set_aside (
    position INTEGER NOT NULL,
    destination TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (position, destination)
) WITHOUT ROWID;

CREATE TABLE marks (name TEXT PRIMARY KEY, position INTEGER NOT NULL);

PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
