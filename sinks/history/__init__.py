"""What is kept of each source besides its events: tracks, a still and slit-scans, for replays and reports."""

from sinks.history.folder import HISTORY_FOLDER, History

__all__ = ["HISTORY_FOLDER", "History"]
