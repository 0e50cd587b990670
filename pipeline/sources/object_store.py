"""Files in object storage, through fsspec."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pipeline.errors import SourceError, UsageError

_DRIVERS = {"s3": "s3fs", "gs": "gcsfs", "az": "adlfs"}
_HEADER_BLOCK_BYTES = 262_144


def is_stored(text: str) -> bool:
    return text.partition("://")[0].lower() in _DRIVERS and "://" in text


@dataclass(frozen=True, slots=True)
class StoredObject:
    url: str
    size: int
    version: str
    """Changes whenever the content does."""
    options: Mapping[str, Any] = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.url

    @property
    def path(self) -> PurePosixPath:
        """The bucket and key, without parts that could lead out of a folder."""
        parts = re.split(r"[/\\]", self.url.partition("://")[2])
        return PurePosixPath(*(part for part in parts if part not in ("", "..")))

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return self.path.suffix

    @contextmanager
    def open(self, mode: str = "rb") -> Iterator[IO[bytes]]:
        """For reading small parts."""
        storage = _storage(self.url, self.options)
        with self._explained(), storage.open(self.url, mode, block_size=_HEADER_BLOCK_BYTES) as file:
            yield file

    def download(self, folder: Path) -> Path:
        """To the same folders and name under `folder`, since those may say when it was recorded."""
        copy = folder / self.path
        with self._explained():
            copy.parent.mkdir(parents=True, exist_ok=True)
            _storage(self.url, self.options).get_file(self.url, str(copy))
        return copy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each driver raises its own library's errors.
            raise SourceError(
                f"cannot fetch the object: {_cause(error)}. "
                "Check the storage, and the space in the temporary folder, then run again."
            ) from error


def list_objects(url: str, options: Mapping[str, Any]) -> list[StoredObject]:
    """The object that `url` names, those under it, or those that it matches as a glob."""
    scheme, _, path = url.partition("://")
    if "@" in path.partition("/")[0] or re.match(r"[^/]*:", path):
        raise UsageError(f"A {scheme}:// source has a login or port in it. Give those under 'storage'.")
    storage = _storage(url, options)
    try:
        found = storage.find(path, detail=True)
        if not found and re.search(r"[*?\[]", path):
            found = storage.glob(path, detail=True)
            for folder in [key for key, info in found.items() if info["type"] == "directory"]:
                found |= storage.find(folder, detail=True)
    except Exception as error:
        raise UsageError(
            f"Cannot list {url}: {_cause(error)}. Check the bucket, and the keys and endpoint in 'storage'."
        ) from error
    return [
        StoredObject(f"{scheme.lower()}://{key}", info["size"], _version(info), options)
        for key, info in found.items()
        if info["type"] == "file" and not key.endswith("/")
    ]


def _storage(url: str, options: Mapping[str, Any]) -> Any:
    import fsspec

    scheme = url.partition("://")[0].lower()
    try:  # With no cache of listings, since a watched bucket changes.
        return fsspec.filesystem(scheme, **{"use_listings_cache": False, **options})
    except ImportError:
        raise UsageError(f"{scheme}:// needs a driver. Run: pip install {_DRIVERS[scheme]}") from None


def _version(info: Mapping[str, Any]) -> str:
    return str(info.get("ETag") or info.get("etag") or info.get("mtime")).strip('"')


def _cause(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return re.sub(r"//[^/\s]*@", "//", text.splitlines()[0]).rstrip(".")
