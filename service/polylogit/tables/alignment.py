"""Pairing the values of a pandas series with a table's rows by index, as pandas itself does."""

from typing import Any

from polylogit.errors import InvalidInput


def index_of(*columns: Any) -> Any:
    """The index of the first pandas series among these, or None."""
    return next((cells.index for cells in columns if hasattr(cells, "iloc")), None)


def aligned(values: Any, index: Any, name: str) -> Any:
    """The values in the order of `index`. Unless both sides have an index, they stay as they are."""
    own = index_of(values)
    if own is None or index is None or own.equals(index):
        return values
    if not own.is_unique or not index.isin(own).all() or len(own) != len(index) or not index.is_unique:
        raise InvalidInput(
            f'The index of "{name}" does not pair one to one with that of the scores; '
            "give both the same index, or pass .to_numpy() to pair them by position."
        )
    return values.reindex(index)
