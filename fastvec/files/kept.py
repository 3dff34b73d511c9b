"""Gives the columns that are kept beside the documents one form: plain values, or Arrow's."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any

from fastvec.files.table import Cells, as_list

#: The same rows of several columns, by name.
Kept = dict[str, Cells]


def plain_values(cells: Cells) -> list[Any]:
    """Cells as values that `json.dumps` writes as valid JSON."""
    values = as_list(cells)
    return values if set(map(type, values)) <= {str, int} else list(map(_plain, values))


def common_schema(arrow: ModuleType, names: Iterable[str], batches: Iterable[Kept]) -> Any:
    """A pyarrow schema that fits every batch. Where no type fits a column, it has strings."""
    types = dict.fromkeys(names, arrow.null())
    for batch in batches:
        for name, cells in batch.items():
            try:
                kind = arrow.array(cells).type if isinstance(cells, list) else cells.type
                both = [arrow.schema({name: known}) for known in (types[name], kind)]
                types[name] = arrow.unify_schemas(both, promote_options="permissive").types[0]
            except (arrow.ArrowException, ValueError, OverflowError):
                types[name] = arrow.string()
    # Parquet cannot store an object that has no fields.
    return arrow.schema(
        {n: arrow.string() if "struct<>" in str(t) else t for n, t in types.items()}
    )


def as_record_batch(arrow: ModuleType, batch: Kept, schema: Any) -> Any:
    """`batch` in the types of `schema`, which `common_schema` made."""
    arrays = [_as_array(arrow, batch[field.name], field.type) for field in schema]
    return arrow.record_batch(arrays, schema=schema)


def _as_array(arrow: ModuleType, cells: Cells, kind: Any) -> Any:
    if not isinstance(cells, list) and (cells.type == kind or kind != arrow.string()):
        array = cells.combine_chunks() if isinstance(cells, arrow.ChunkedArray) else cells
        return array if array.type == kind else array.cast(kind)
    if kind != arrow.string():
        return arrow.array(cells, kind)
    with suppress(TypeError, ValueError):
        return arrow.array(as_list(cells), kind)
    texts = (v if v is None or isinstance(v, str) else json.dumps(v) for v in plain_values(cells))
    return arrow.array([text and text.encode(errors="backslashreplace") for text in texts], kind)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if value is None or isinstance(value, str | int) else str(value)
