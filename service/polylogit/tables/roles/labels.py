"""Which label means accept. A wrong guess would accept the bad parts, so anything unclear is a question."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import Mask
from polylogit.errors import InvalidInput, Question
from polylogit.schemas.card import LabelValues
from polylogit.schemas.options import LabelOptions
from polylogit.tables.roles import names
from polylogit.tables.roles.questions import accept_question, choices_of
from polylogit.tables.table import Column, Value, canonical, is_number, listing
from polylogit.tables.tally import Tally, counted, shown, tally

# A label is what a cell says, and a verdict what that means.
GOOD, BAD, UNLABELLED, NEITHER = 1, 0, -1, -2
Verdicts = NDArray[np.int8]

Key = float | str
Pair = tuple[set[Key], set[Key]]  # the labels that mean accept, and those that mean reject

# Flags say yes or no, but not to what; the other pairs are verdicts in themselves.
FLAGS: list[Pair] = [({1}, {0}), ({"true"}, {"false"})]
WORDS: list[Pair] = [
    ({"accept", "accepted"}, {"reject", "rejected"}),
    ({"pass", "passed"}, {"fail", "failed"}),
    ({"good"}, {"bad"}),
    ({"ok"}, {"nok"}),
    ({"ok"}, {"ng"}),
    ({"go"}, {"no-go", "nogo", "no go", "no_go"}),
]
# A line that accepts less than this is rarer than a file in which 1 marks the failures.
LOW_YIELD = 0.4
# Other numbers beside 1 and 0 are strays if they are this rare, and otherwise a scale or bin codes.
STRAY_SHARE = 0.05


def key(value: Value) -> Key:
    """The form in which labels are compared: 1, 1.0, "1" and "'1'" are one."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return value
    text = canonical(value).strip("'")
    return float(text) if is_number(text) else text


def keys(values: Iterable[Value] | None) -> set[Key]:
    return set(map(key, values or ()))


@dataclass(frozen=True)
class LabelMap:
    """The verdict for each label. `values` has the labels as they were written.

    Rows with a label in `neither` are left out. `otherwise` is the verdict for any other label outside
    `pair`, or None if that is a question.
    """

    values: LabelValues
    pair: Pair
    neither: list[Value]
    otherwise: int | None

    def read(self, column: Column) -> Verdicts:
        if column.codes is None and self.pair == FLAGS[0]:
            good: Mask = column.numbers == 1
            if np.count_nonzero(good) + np.count_nonzero(column.numbers == 0) == len(good):
                return good.view(np.int8)
        values, index = column.distinct()
        return np.array([*(self._verdict(value, column) for value in values), UNLABELLED], np.int8)[index]

    def _verdict(self, value: Value, column: Column) -> int:
        if value in (np.inf, -np.inf):
            return UNLABELLED
        if key(value) in self.pair[0] | self.pair[1]:
            return GOOD if key(value) in self.pair[0] else BAD
        if key(value) in keys(self.neither):
            return NEITHER
        if self.otherwise is None:
            raise InvalidInput.asking(_stray_question(column, tally(column), self.pair))
        return self.otherwise

    def warnings(self, options: LabelOptions) -> Iterator[str]:
        accept, reject = self.values.accept, self.values.reject
        usual = pair_among(dict.fromkeys(accept + reject, 1)) if self.otherwise == BAD else None
        if strays := [shown(value) for value in reject if usual and key(value) not in usual[0] | usual[1]]:
            yield f"The label {listing(strays)} counts as reject; reject_label can leave it out."
        if absent := [shown(value) for value in options.accept_label or () if key(value) not in keys(accept)]:
            yield f"No row has the accept_label {listing(absent)}."


def likely_verdicts(labels: Column, label_map: LabelMap | None) -> Verdicts:
    """Until the user says, take the commonest label for accept: that is enough to ask the other questions."""
    if label_map:
        return label_map.read(labels)
    _, index = labels.distinct()
    rows = np.bincount(index[index >= 0])
    verdicts = np.full(len(rows) + 1, BAD if len(rows) <= 3 else GOOD, np.int8)
    verdicts[rows.argmax()], verdicts[-1] = GOOD, UNLABELLED
    return verdicts[index]


def label_map_of(
    column: Column,
    options: LabelOptions,
    *,
    in_table: bool,
    known: LabelValues | None = None,
    neither: Sequence[Value] = (),
) -> LabelMap:
    """Settle what a column's labels mean: as the options say, else as is `known`, else as is understood."""
    counts = tally(column)
    if not counts:
        raise InvalidInput(f'"{column.name}" is empty; each part needs a label, such as PASS or FAIL.')
    neither = [] if options.accept_label or options.reject_label else list(neither)
    counts = {value: rows for value, rows in counts.items() if key(value) not in keys(neither)}
    seen, accept, reject = keys(counts), keys(options.accept_label), keys(options.reject_label)
    before = known.accept + known.reject if known else []
    stored: Pair = (keys(known.accept), keys(known.reject)) if known else (set(), set())
    if accept & reject:
        raise InvalidInput('"accept_label" and "reject_label" share a value; give each value one meaning.')
    for option, given, usual in (("accept_label", accept, stored[0]), ("reject_label", reject, stored[1])):
        if given and not given & (seen | usual):
            wanted = listing([shown(value) for value in getattr(options, option)])
            text = (
                f'No label is {wanted}: "{column.name}" holds {counted(counts)}; choose {option} from these.'
            )
            raise InvalidInput.asking(Question(option, text, choices_of(counts), several=True))

    otherwise = NEITHER if reject else BAD if accept else None
    if reject:
        accept = accept or stored[0] - reject or _opposite(counts, reject)
    elif not accept:
        # Training on one class fails whatever it means, and with a better message.
        doubtful = in_table and (known is not None or len(counts) > 1)
        accept, reject = stored if seen <= keys(before) else _understood(column, counts, stored, doubtful)
    if not accept:
        raise InvalidInput.asking(accept_question(column, counts))
    found = [value == "true" if value in ("true", "false") else value for value in counts]
    # A known label that this column lacks keeps its meaning for the next retrain.
    found += [value for value in before if key(value) not in seen and key(value) in accept | reject]
    values = LabelValues(
        accept=[value for value in found if key(value) in accept],
        reject=[
            value
            for value in found
            if key(value) in reject or (otherwise == BAD and key(value) not in accept)
        ],
    )
    if otherwise == NEITHER:
        neither = [value for value in found if key(value) not in accept | reject]
    return LabelMap(values, (accept, reject), neither, otherwise)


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


def _opposite(counts: Tally, reject: set[Key]) -> set[Key]:
    """What must mean accept, when only the rejects are named."""
    rest = keys(counts) - reject
    if pair := pair_among(counts):
        for side, other in (pair, pair[::-1]):
            if side & reject and other & rest:
                return other - reject
    return rest if len(rest) == 1 else set()


def _understood(column: Column, counts: Tally, known: Pair, doubtful: bool) -> Pair:
    """The known labels with the understood pair, if the two agree. Flags may be `doubtful`."""
    pair = pair_among(counts)
    if pair is None or pair[0] & known[1] or pair[1] & known[0]:
        new = listing([shown(value) for value in counts if key(value) not in known[0] | known[1]])
        doubt = f", and the model never saw {new}" if known[0] else ""
        raise InvalidInput.asking(accept_question(column, counts, doubt))
    questions = []
    if doubtful and pair in FLAGS and not pair[0] & known[0]:
        (yes,), (no,) = pair
        share = sum(rows for value, rows in counts.items() if key(value) == yes) / sum(counts.values())
        if names.of_failure(column.name):
            # "Pass/Fail" and "defect_free" speak of failure too, so the name alone is not evidence.
            evident = 0 < share < LOW_YIELD and not names.of_success(column.name)
            doubt = f", and its name suggests that {yes} is a failure"
            questions.append(accept_question(column, counts, doubt, no if evident else None))
        elif share < LOW_YIELD and not names.of_success(column.name):
            questions.append(accept_question(column, counts, f", so {yes} may mark the failures"))
    pair = pair[0] | known[0], pair[1] | known[1]
    if not keys(counts) <= pair[0] | pair[1]:
        questions.append(_stray_question(column, counts, pair, doubted=bool(questions)))
    if questions:
        raise InvalidInput.asking(*questions)
    return pair


def _stray_question(column: Column, counts: Tally, pair: Pair, doubted: bool = False) -> Question:
    strays = {value: rows for value, rows in counts.items() if key(value) not in pair[0] | pair[1]}
    usual = {value: rows for value, rows in counts.items() if value not in strays}
    rejects = [value for value in usual if key(value) in pair[1] and not doubted]
    example = f", for example reject_label={rejects[0]}" if rejects else " in reject_label"
    text = (
        f'"{column.name}" holds {counted(strays)} beside {counted(usual) or "its usual labels"}. '
        f"Say which values mean reject{example}; rows with neither label are then left out."
    )
    return Question("reject_label", text, choices_of(counts), several=True)
