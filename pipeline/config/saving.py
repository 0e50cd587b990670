"""Writing a config so that no reader, and no crash, ever finds it half written."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from pipeline.config.document import Document
from pipeline.errors import UsageError


def save(document: Document) -> None:
    """A link stays a link, and the file keeps its owner and permissions, as it may hold passwords."""
    path = document.path.resolve()
    remedy = "Make it and its folder writable, or edit it by hand."
    if path.exists() and not os.access(path, os.W_OK):
        raise UsageError(f"Cannot save {document.path}: it is read-only. {remedy}")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as private:
            partial = Path(private, path.name)
            with partial.open("wb") as file:
                file.write(document.content)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, partial)
                with suppress(OSError, AttributeError):  # Not for other users to do, and not on Windows.
                    shutil.chown(partial, path.stat().st_uid, path.stat().st_gid)
            partial.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot save {document.path}: {error.strerror}. {remedy}") from error
