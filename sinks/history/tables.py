"""Columns to and from Parquet. arro3 loads in a fraction of the time and memory that pyarrow takes."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from arro3.core import Array, DataType, Table
from arro3.io import read_parquet, write_parquet

from sinks.errors import OutputError, reading

_NOTE = "scenewatch"


def parquet(columns: Mapping[str, np.ndarray | list[Any]], note: Any = None) -> bytes:
    """Lists are text. `note` is kept as JSON beside the columns."""
    arrays: dict[str, Any] = {}
    encodings: dict[Any, Any] = {}
    for name, values in columns.items():
        if isinstance(values, list):
            arrays[name] = Array(values, DataType.string())
            continue
        arrays[name] = Array.from_numpy(np.ascontiguousarray(values))
        if values.dtype.kind in "fiu":  # Neighbouring values are alike, which these turn into runs.
            encodings[name] = "byte_stream_split" if values.dtype.kind == "f" else "delta_binary_packed"
    write_parquet(
        Table.from_pydict(arrays),
        content := io.BytesIO(),
        compression="zstd(3)",
        column_encoding=encodings,
        column_dictionary_enabled=dict.fromkeys(encodings, False),
        key_value_metadata={_NOTE: json.dumps(note)},
        skip_arrow_metadata=True,
    )
    return content.getvalue()


class StoredTable:
    def __init__(self, path: Path) -> None:
        with reading(path):
            content = path.read_bytes()
        try:
            self._table = read_parquet(io.BytesIO(content)).read_all()
            self.note = json.loads(self._table.schema.metadata_str[_NOTE])
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # Damage can make the Rust reader panic, which is no Exception.
            raise OutputError(f"{path} is damaged. Restore it, or run the source afresh.") from error
        self.names: list[str] = self._table.column_names

    def numbers(self, name: str) -> np.ndarray:
        return self._table[name].to_numpy() if self._table.num_rows else np.zeros(0, int)

    def texts(self, name: str) -> list[Any]:
        return list(self._table[name].to_pylist())
