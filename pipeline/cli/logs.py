"""Log lines on standard error: plain for people, JSON for collectors."""

import json
import logging
import os
import sys
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, TextIO

from typer import Option

from sinks.event import timestamp

_PACKAGES = ("pipeline", "detectors", "trackers", "sinks")


class LogFormat(StrEnum):
    plain = "plain"
    json = "json"


LogFormatOption = Annotated[LogFormat, Option(case_sensitive=False, help="The form of log lines.")]
VerboseOption = Annotated[bool, Option("--verbose", "-v", help="Log more, with tracebacks.")]


class _Plain(logging.Formatter):
    def __init__(self, timed: bool) -> None:
        super().__init__(datefmt="%Y-%m-%d %H:%M:%S ")
        self._timed = timed and "JOURNAL_STREAM" not in os.environ  # systemd's journal adds its own.

    def format(self, record: logging.LogRecord) -> str:
        moment = self.formatTime(record, self.datefmt) if self._timed else ""
        level = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        return moment + level + super().format(record)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = timestamp(datetime.fromtimestamp(record.created, UTC))
        return json.dumps(
            {"time": moment, "level": record.levelname.lower(), "message": super().format(record)}
        )


class _CurrentStderr(logging.StreamHandler):
    """Follows `sys.stderr`, which a progress bar replaces in order to stay below the log."""

    @property
    def stream(self) -> TextIO:
        return sys.stderr

    @stream.setter
    def stream(self, _: TextIO) -> None:
        pass


def start_logging(form: LogFormat = LogFormat.plain, verbose: bool = False, timed: bool = False) -> None:
    handler = _CurrentStderr()
    handler.setFormatter(_Json() if form is LogFormat.json else _Plain(timed))
    logging.captureWarnings(form is LogFormat.json)  # A collector expects nothing but JSON.
    # Libraries' own records are left out: they can quote URLs, and so passwords.
    logging.getLogger().handlers = [logging.NullHandler()]
    for package in _PACKAGES:
        logger = logging.getLogger(package)
        logger.handlers = [handler]
        logger.setLevel(logging.DEBUG if verbose else logging.INFO)
