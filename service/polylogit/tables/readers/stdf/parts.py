"""What the PRRs say of each part, with its lot and wafer."""

import polars as pl

from polylogit.tables.declared import Duty

DUTIES: dict[Duty, str] = {
    "id": "PART_ID",
    "lot": "LOT_ID",
    "wafer": "WAFER_ID",
    "head": "HEAD_NUM",
    "site": "SITE_NUM",
    "x": "X_COORD",
    "y": "Y_COORD",
    "verdict": "verdict",
}
BOOKKEEPING = ("HARD_BIN", "SOFT_BIN", "NUM_TEST", "TEST_T")

_MISSING = {"X_COORD": -32768, "Y_COORD": -32768, "SOFT_BIN": 65535, "TEST_T": 0}
# Bits of PART_FLG.
_ABORTED, _FAILED, _NO_VERDICT = 0b100, 0b1000, 0b10000


def parts_of(frames: dict[str, pl.DataFrame]) -> tuple[pl.DataFrame, pl.Series]:
    """The columns that any part has, and which parts failed or were aborted."""
    wafers = _wafers(frames["WIR"].lazy(), frames["WRR"].lazy())
    joined = (
        frames["PRR"]
        .lazy()
        .join_asof(frames["MIR"].lazy(), on="byte_offset")
        .join_asof(wafers, on="byte_offset", by="HEAD_NUM", check_sortedness=False)
        .join_asof(wafers.select("byte_offset", of_any_head="WAFER_ID"), on="byte_offset")
    )
    flags = pl.col("PART_FLG")
    failed = flags & (_FAILED | _NO_VERDICT) == _FAILED
    passed = flags & (_ABORTED | _FAILED | _NO_VERDICT) == 0
    parts = joined.with_columns(
        *(pl.col(name).replace(missing, None) for name, missing in _MISSING.items()),
        _text("PART_ID"),
        _text("LOT_ID"),
        pl.coalesce("WAFER_ID", "of_any_head"),
        verdict=pl.when(failed).then(pl.lit("fail")).when(passed).then(pl.lit("pass")),
        stopped=failed | (flags & _ABORTED != 0),
    ).collect(engine="in-memory")
    given = [name for name in (*DUTIES.values(), *BOOKKEEPING) if parts[name].count() or name == "verdict"]
    return parts[given], parts["stopped"]


def _wafers(starts: pl.LazyFrame, ends: pl.LazyFrame) -> pl.LazyFrame:
    """A wafer that its WIR leaves unnamed has the name in its WRR, or else its number in the file."""
    bounds = pl.concat([starts.with_columns(opens=True), ends.with_columns(opens=False)]).sort("byte_offset")
    at_end = pl.when(~pl.col("opens")).then(_text("WAFER_ID")).shift(-1).over("HEAD_NUM")
    number = pl.col("opens").cum_sum().cast(pl.String)
    named = bounds.with_columns(pl.coalesce(_text("WAFER_ID"), at_end, number))
    return named.filter("opens").drop("opens")


def _text(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars(" \t\r\n\0").replace("", None)
