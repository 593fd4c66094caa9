"""What training asks before it starts."""

from collections.abc import Mapping, Sequence

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.errors import Choice, Question
from polylogit.tables.table import Column, listing
from polylogit.tables.tally import Tally, commonest, counted, rows_text

MOST_CHOICES = 50
MOST_OFFERED = 4


def choices_of(counts: Tally) -> tuple[Choice, ...]:
    return tuple(Choice(value, counts[value]) for value in commonest(counts)[:MOST_CHOICES])


def accept_question(
    column: Column, counts: Tally, doubt: str = "", evident: float | str | None = None
) -> Question:
    """People copy an example, so one value is singled out only if it is `evident`."""
    if evident is not None:
        how = f"for example accept_label={evident}"
    elif 1 < len(counts) <= MOST_OFFERED:
        how = "with " + " or ".join(f"accept_label={str(value)[:40]}" for value in commonest(counts))
    else:
        how = "with accept_label"
    text = f'"{column.name}" holds {counted(counts)}{doubt}. Say which value means accept, {how}.'
    return Question("accept_label", text, choices_of(counts), several=len(counts) > 2)


def gaps_question(
    gaps_by_column: Mapping[str, int], gapped: int, rows: int, lost: int, good: int
) -> Question | None:
    """The question to ask if gaps would cost over half of the good parts. Bad parts are kept with theirs."""
    if 2 * lost <= good:
        return None
    worst = sorted((name for name, gaps in gaps_by_column.items() if gaps), key=lambda n: -gaps_by_column[n])
    columns = listing([f'"{name[:50]}" ({rows_text(gaps_by_column[name])})' for name in worst])
    text = (
        f"Gaps in {gapped:,} of the {rows:,} rows would cost {lost:,} of the {good:,} good parts; "
        f"they are in {columns}. Leave such columns out with ignore, name them in optional, or fill their "
        'gaps with the policy {"missing": "impute"}.'
    )
    return Question("policy.missing", text, (Choice("impute", lost, "Fill each gap with the median."),))


def gaps_question_of(columns: Sequence[Column], good: Mask, bad: Mask) -> list[Question]:
    """For parts that are tested, and columns that a good part must have."""
    gapped = np.zeros_like(good)
    counts = {}
    for column in columns:
        gaps = np.isnan(column.numbers)
        counts[column.name] = int(np.count_nonzero(gaps & good))
        gapped |= gaps
    tested = good | bad
    rows = (int(np.count_nonzero(some)) for some in (gapped & tested, tested, gapped & good, good))
    question = gaps_question(counts, *rows)
    return [question] if question else []


def ignore_question(doubts: Mapping[str, str]) -> Question:
    """Whether to use these columns, each with the reason to doubt it."""
    reasons = "; ".join(f'"{name[:80]}" {doubt}' for name, doubt in list(doubts.items())[:10])
    more = f"; and {len(doubts) - 10:,} more columns are in doubt" if len(doubts) > 10 else ""
    them = "it" if len(doubts) == 1 else "them"
    text = f"Column {reasons}{more}. Leave {them} out with ignore, or use {them} anyway with keep."
    choices = tuple(Choice(name, note=doubt) for name, doubt in doubts.items())
    return Question("ignore", text, choices, several=True, alternative="keep")
