"""Which label means accept. A wrong guess would accept the bad parts, so anything unclear is a question."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import Mask
from polylogit.errors import Choice, InvalidInput, Question
from polylogit.schemas.card import Description, LabelValues
from polylogit.schemas.options import LabelOptions
from polylogit.tables.roles import names
from polylogit.tables.table import Column, Value, fold, is_number, listing
from polylogit.tables.tally import Tally, commonest, counted, shown, tally

GOOD, BAD, UNLABELLED, NEITHER = 1, 0, -1, -2

Key = float | str
Pair = tuple[frozenset[Key], frozenset[Key]]


def _pair(accept: Iterable[Key], reject: Iterable[Key]) -> Pair:
    return frozenset(accept), frozenset(reject)


# Flags say yes or no, but not to what; the other pairs are verdicts in themselves.
FLAGS = (_pair([1], [0]), _pair(["true"], ["false"]))
WORDS = (
    _pair(["accept", "accepted"], ["reject", "rejected"]),
    _pair(["pass", "passed"], ["fail", "failed"]),
    _pair(["good"], ["bad"]),
    _pair(["ok"], ["nok"]),
    _pair(["ok"], ["ng"]),
    _pair(["go"], ["no-go", "nogo", "no go", "no_go"]),
)
# A line that accepts less than this is rarer than a file in which 1 marks the failures.
LOW_YIELD = 0.4
# Other numbers beside 1 and 0 are strays if they are this rare, and otherwise a scale or bin codes.
STRAY_SHARE = 0.05
MOST_CHOICES = 50
MOST_OFFERED = 4


def key(value: Value) -> Key:
    """The form in which labels are compared: 1, 1.0, "1" and "'1'" are one."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return value
    text = fold(value).strip("'")
    return float(text) if is_number(text) else text


def keys(values: Iterable[Value] | None) -> frozenset[Key]:
    return frozenset(map(key, values or ()))


@dataclass(frozen=True)
class Verdicts:
    """What each label means. `otherwise` is the code of any other label, or None if that is an error."""

    accept: tuple[Value, ...]
    reject: tuple[Value, ...]
    pair: Pair
    otherwise: int | None

    def read(self, column: Column) -> NDArray[np.int8]:
        """GOOD, BAD, UNLABELLED or NEITHER for each row."""
        if column.codes is None and self.pair == FLAGS[0]:
            good: Mask = column.numbers == 1
            if np.count_nonzero(good) + np.count_nonzero(column.numbers == 0) == len(good):
                return good.view(np.int8)
        values, index = column.distinct()
        return np.array([*(self._code(value, column) for value in values), UNLABELLED], np.int8)[index]

    def _code(self, value: Value, column: Column) -> int:
        if value in (np.inf, -np.inf):
            return UNLABELLED
        if key(value) in self.pair[0]:
            return GOOD
        if key(value) in self.pair[1]:
            return BAD
        if self.otherwise is None:
            raise InvalidInput.asking(_stray_question(column, tally(column), self.pair))
        return self.otherwise


def verdicts_after(
    previous: Description | None, column: Column, options: LabelOptions, *, in_table: bool
) -> Verdicts:
    """What the labels mean in a retrain. Another column than the live version's may count the other way."""
    if previous is None or options.accept_label:
        return verdicts_of(column, options, in_table=in_table)
    known = previous.labels
    if fold(column.name) != fold(previous.label or "labels"):
        verdicts = verdicts_of(column, options, in_table=in_table)
        if not options.reject_label and _opposed(verdicts.pair, (keys(known.accept), keys(known.reject))):
            doubt = f', and in training "{previous.label or "labels"}" had {known.accept[0]} for accept'
            raise InvalidInput.asking(accept_question(column, tally(column), doubt))
        return verdicts
    verdicts = verdicts_of(column, options, in_table=in_table, known=known)
    # A value that this table lacks keeps its meaning for the next one.
    seen = keys(tally(column)) | keys(options.reject_label)
    accept = [value for value in known.accept if key(value) not in seen]
    reject = [value for value in known.reject if key(value) not in seen and not options.reject_label]
    pair = verdicts.pair[0] | keys(accept), verdicts.pair[1] | keys(reject)
    return replace(
        verdicts, accept=(*verdicts.accept, *accept), reject=(*verdicts.reject, *reject), pair=pair
    )


def _opposed(one: Pair, other: Pair) -> bool:
    return bool(one[0] & other[1] or one[1] & other[0])


def verdicts_of(
    column: Column, options: LabelOptions, *, in_table: bool, known: LabelValues | None = None
) -> Verdicts:
    """Settle what a column's labels mean. `known` holds the labels of the model that is being evaluated."""
    counts = tally(column)
    if not counts:
        raise InvalidInput(f'"{column.name}" is empty; each part needs a label, such as PASS or FAIL.')
    seen, accept, reject = keys(counts), keys(options.accept_label), keys(options.reject_label)
    stored = (keys(known.accept), keys(known.reject)) if known else _pair([], [])
    if accept & reject:
        raise InvalidInput('"accept_label" and "reject_label" share a value; give each value one meaning.')
    for option, given, usual in (("accept_label", accept, stored[0]), ("reject_label", reject, stored[1])):
        if given and not given & (seen | usual):
            wanted = listing([shown(value) for value in getattr(options, option)])
            text = (
                f'No label is {wanted}: "{column.name}" holds {counted(counts)}; choose {option} from these.'
            )
            raise InvalidInput.asking(Question(option, text, _choices(counts), several=True))

    if accept:
        pair, otherwise = (accept, reject), NEITHER if reject else BAD
        return _verdicts(counts, pair, otherwise)
    if reject:
        accept = stored[0] - reject or _opposite(counts, reject)
        if not accept:
            raise InvalidInput.asking(accept_question(column, counts))
        return _verdicts(counts, (accept, reject), NEITHER)
    if seen <= stored[0] | stored[1]:
        return _verdicts(counts, stored, None)
    if known and seen & (stored[0] | stored[1]):
        understood = pair_among(counts)
        if understood is None or _opposed(understood, stored):
            new = listing([shown(value) for value in counts if key(value) not in stored[0] | stored[1]])
            raise InvalidInput.asking(accept_question(column, counts, f", and the model never saw {new}"))
        pair = understood[0] | stored[0], understood[1] | stored[1]
        if not seen <= pair[0] | pair[1]:
            raise InvalidInput.asking(_stray_question(column, counts, pair))
        if understood in WORDS:
            return _verdicts(counts, pair, None)
    return _verdicts(counts, _understood(column, counts, in_table, training=known is None), None)


def _verdicts(counts: Tally, pair: Pair, otherwise: int | None) -> Verdicts:
    accept: list[Value] = []
    reject: list[Value] = []
    for value in counts:
        as_given = value == "true" if value in ("true", "false") else value
        if key(value) in pair[0]:
            accept.append(as_given)
        elif key(value) in pair[1] or otherwise == BAD:
            reject.append(as_given)
    return Verdicts(tuple(accept), tuple(reject), pair, otherwise)


def pair_among(counts: Tally) -> Pair | None:
    """The understood pair that these values are, or that they hold beside some strays."""
    seen = keys(counts)
    for accept, reject in FLAGS + WORDS:
        if seen <= accept | reject:
            return accept, reject
    for accept, reject in WORDS + FLAGS:
        if seen & accept and seen & reject:
            others = [rows for value, rows in counts.items() if key(value) not in accept | reject]
            if 1 not in accept or sum(others) <= max(1, STRAY_SHARE * sum(counts.values())):
                return accept, reject
    return None


def _opposite(counts: Tally, reject: frozenset[Key]) -> frozenset[Key]:
    """What must mean accept, when only the rejects are named."""
    rest = keys(counts) - reject
    if pair := pair_among(counts):
        for side, other in (pair, pair[::-1]):
            if side & reject and other & rest:
                return other - reject
    return rest if len(rest) == 1 else frozenset()


def _understood(column: Column, counts: Tally, in_table: bool, training: bool) -> Pair:
    pair = pair_among(counts)
    if pair is None:
        raise InvalidInput.asking(accept_question(column, counts))
    questions = []
    # Training on one class fails whatever it means, and with a better message.
    if in_table and pair in FLAGS and not (training and len(counts) == 1):
        (yes,), (no,) = pair
        share = sum(rows for value, rows in counts.items() if key(value) == yes) / sum(counts.values())
        if names.of_failure(column.name):
            # "Pass/Fail" and "defect_free" speak of failure too, so the name alone is not evidence.
            evident = 0 < share < LOW_YIELD and not names.of_success(column.name)
            doubt = f", and its name suggests that {yes} is a failure"
            questions.append(accept_question(column, counts, doubt, no if evident else None))
        elif share < LOW_YIELD and not names.of_success(column.name):
            questions.append(accept_question(column, counts, f", so {yes} may mark the failures"))
    if not keys(counts) <= pair[0] | pair[1]:
        questions.append(_stray_question(column, counts, pair, doubted=bool(questions)))
    if questions:
        raise InvalidInput.asking(*questions)
    return pair


def _choices(counts: Tally) -> tuple[Choice, ...]:
    return tuple(Choice(value, counts[value]) for value in commonest(counts)[:MOST_CHOICES])


def accept_question(column: Column, counts: Tally, doubt: str = "", evident: Key | None = None) -> Question:
    """People copy an example, so one value is singled out only if it is `evident`."""
    if evident is not None:
        how = f"for example accept_label={evident}"
    elif 1 < len(counts) <= MOST_OFFERED:
        how = "with " + " or ".join(f"accept_label={str(value)[:40]}" for value in commonest(counts))
    else:
        how = "with accept_label"
    text = f'"{column.name}" holds {counted(counts)}{doubt}. Say which value means accept, {how}.'
    return Question("accept_label", text, _choices(counts), several=len(counts) > 2)


def _stray_question(column: Column, counts: Tally, pair: Pair, doubted: bool = False) -> Question:
    strays = {value: rows for value, rows in counts.items() if key(value) not in pair[0] | pair[1]}
    usual = {value: rows for value, rows in counts.items() if value not in strays}
    rejects = [value for value in usual if key(value) in pair[1] and not doubted]
    example = f", for example reject_label={rejects[0]}" if rejects else " in reject_label"
    text = (
        f'"{column.name}" holds {counted(strays)} beside {counted(usual) or "its usual labels"}. '
        f"Say which values mean reject{example}; rows with neither label are then left out."
    )
    return Question("reject_label", text, _choices(counts), several=True)
