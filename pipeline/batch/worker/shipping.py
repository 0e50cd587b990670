"""Keeping the outputs in the scratch folder of a remote worker in step with the results folder."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pipeline.batch.messages import FilePart, Message
from pipeline.results.batch import Batch
from sinks.atomic import write_whole
from sinks.errors import reading, writing
from sinks.evidence.folder import MEDIA_FOLDER
from sinks.history.folder import HISTORY_FOLDER

_PART_BYTES = 4_000_000
_MOST_SENT_OUT_BYTES = 256_000_000
_TAIL_BYTES = 4096


def belongings(out: Path, name: str, outputs: Iterable[str], with_content: bool) -> dict[str, bytes | None]:
    """The files that a source has left in `out`. Without their content, a worker begins it again."""
    inside = (out / HISTORY_FOLDER / name).rglob("*")
    paths = [path for path in (*(out / output for output in outputs), *inside) if path.is_file()]
    with reading(out):
        with_content = with_content and sum(path.stat().st_size for path in paths) <= _MOST_SENT_OUT_BYTES
        return {
            path.relative_to(out).as_posix(): path.read_bytes() if with_content else None for path in paths
        }


class Shipper:
    """Evidence is sent as it appears, since stored events name it, and all else before each checkpoint."""

    def __init__(
        self, folder: Path, earlier: Mapping[str, bytes | None], post: Callable[[Message], None]
    ) -> None:
        self.folder = folder
        self._post = post
        self._sent: dict[str, tuple[int, int, bytes]] = dict.fromkeys(earlier, (0, 0, b""))
        """Each file's size, date and last bytes, as the results folder has it."""
        for name, content in earlier.items():
            if content is not None:
                with writing(path := folder / name):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                self._sent[name] = len(content), path.stat().st_mtime_ns, content[-_TAIL_BYTES:]

    def hand_over(self, batch: Batch) -> None:
        with reading(self.folder):
            for path in list((self.folder / MEDIA_FOLDER).glob("*/[!.]*")):
                self._send(path)
                path.unlink()
                del self._sent[self._name(path)]
            if batch.checkpoint or batch.last:
                self._send_changes()
        self._post(batch)

    def _send_changes(self) -> None:
        paths = [
            path
            for path in self.folder.rglob("[!.]*")
            if path.is_file() and not path.is_relative_to(self.folder / MEDIA_FOLDER)
        ]
        for path in paths:
            self._send(path)
        # A source that could not even be opened has replaced nothing.
        for name in self._sent.keys() - set(map(self._name, paths)) if paths else ():
            self._post(FilePart(name, 0, None))
            del self._sent[name]

    def _send(self, path: Path) -> None:
        """Only its new end, if it is a large file that has grown."""
        name, status = self._name(path), path.stat()
        size, (sent_size, sent_date, tail) = status.st_size, self._sent.get(name, (0, 0, b""))
        if (size, status.st_mtime_ns) == (sent_size, sent_date):
            return
        with path.open("rb") as file:
            file.seek(sent_size - len(tail))
            start = sent_size if _PART_BYTES < sent_size < size and file.read(len(tail)) == tail else 0
            file.seek(start)
            for offset in range(start, size or 1, _PART_BYTES):
                self._post(FilePart(name, offset, file.read(min(_PART_BYTES, size - offset))))
            file.seek(max(0, size - _TAIL_BYTES))
            self._sent[name] = size, status.st_mtime_ns, file.read(min(size, _TAIL_BYTES))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def receive(part: FilePart, out: Path) -> None:
    """A small file appears whole or not at all. A large one grows, as it would if it were written here."""
    path = out / part.path
    with writing(path):
        if part.data is None:
            path.unlink(missing_ok=True)
        elif part.offset:
            with path.open("r+b") as file:
                file.truncate(file.seek(part.offset))
                file.write(part.data)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, part.data)
