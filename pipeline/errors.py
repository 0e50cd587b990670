"""Errors that users can fix. Each message is one line with the cause and the remedy."""

import difflib
from collections.abc import Iterable


class UsageError(Exception):
    """The command or config is wrong, and nothing was started."""


class SourceError(Exception):
    """One source cannot be read. The others carry on."""


def nearest_name(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the valid name most like `wrong`, or nothing."""
    names = {name.lower(): name for name in valid}
    matches = difflib.get_close_matches(wrong.lower(), names, n=1)
    return f" Did you mean {names[matches[0]]!r}?" if matches else ""
