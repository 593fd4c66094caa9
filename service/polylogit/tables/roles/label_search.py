"""Finding the column that holds the verdicts."""

from collections.abc import Iterable

from polylogit.errors import Choice, InvalidInput, Question
from polylogit.tables.roles import names
from polylogit.tables.roles.labels import WORDS, keys, pair_among
from polylogit.tables.table import Table, listing
from polylogit.tables.tally import Tally, counted, sample, tally

FEW_VALUES = 10
# Initials point to the column, but are not enough to say what they mean.
_INITIALS = {"p", "f"}


def find_label(table: Table, places: Iterable[int]) -> int:
    """The place of the label among these columns, or a question that lists the likely ones."""
    few = {place: counts for place in places if (counts := _few_values(table, place))}
    worded = {place for place, counts in few.items() if _are_verdicts(counts)}
    speaking = [place for place in few if place in worded or names.of_verdict(table.names[place])]
    two_valued = [place for place, counts in few.items() if len(counts) == 2]
    if speaking:
        # PASS and FAIL with a stray ABORT is still the label, and so is PASS alone if nothing else is.
        likely = [at for at in speaking if len(few[at]) == 2 or (at in worded and len(few[at]) > 2)]
        likely = likely or [place for place in speaking if place in worded]
        if len(likely) == 1:
            return likely[0]
    elif len(two_valued) == 1 and two_valued[0] in (0, len(table.names) - 1):
        return two_valued[0]
    offered = sorted(
        few, key=lambda place: (place not in speaking, abs(len(few[place]) - 2), len(few[place]) < 2)
    )
    raise InvalidInput.asking(_question(table, {place: few[place] for place in offered[:50]}))


def _few_values(table: Table, place: int) -> Tally | None:
    if len(tally(sample(table, place))) > FEW_VALUES:
        return None
    counts = tally(table.column_at(place))
    measured = len(counts) > 2 and any(isinstance(value, float) for value in counts)
    return None if measured or len(counts) > FEW_VALUES else counts


def _are_verdicts(counts: Tally) -> bool:
    return pair_among(counts) in WORDS or keys(counts) == _INITIALS


def _question(table: Table, few: dict[int, Tally]) -> Question:
    if not few:
        text = (
            f"No column holds just a few values, as verdicts do; the columns are {listing(table.names, 20)}. "
            "Add a column of verdicts, or name it in label."
        )
        return Question("label", text, tuple(Choice(name) for name in table.names[:50]))
    choices = tuple(Choice(table.names[place], len(counts), counted(counts)) for place, counts in few.items())
    likely = "; ".join(f'"{choice.value}" holds {choice.note}' for choice in choices[:8])
    more = f"; and {len(choices) - 8} more" if len(choices) > 8 else ""
    text = f"Say which column is the label, for example label={choices[0].value}: {likely}{more}."
    return Question("label", text, choices)
