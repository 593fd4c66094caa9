"""Reading outcomes, from lists or from a table."""

from typing import Any

from polylogit.errors import Choice, InvalidInput, Question
from polylogit.model.loaded import LoadedModel
from polylogit.record.identity import Identity, given_in_table, identity_of
from polylogit.record.messages import OutcomeOptions, OutcomeRequest
from polylogit.record.outcomes import Outcome
from polylogit.schemas.card import LabelValues
from polylogit.schemas.options import LabelOptions
from polylogit.tables.roles import names
from polylogit.tables.roles.identity import identity_of as columns_of
from polylogit.tables.roles.labels import BAD, FLAGS, GOOD, keys, label_map_of, pair_among
from polylogit.tables.roles.questions import choices_of
from polylogit.tables.table import Column, Table, canonical, listing, plural
from polylogit.tables.tally import tally
from polylogit.tables.values import column_of

Read = tuple[list[Outcome], list[str]]  # with warnings


def from_lists(model: LoadedModel, request: OutcomeRequest) -> Read:
    rows = len(request.id) if isinstance(request.id, list) else 1
    labels: Any = request.labels if isinstance(request.labels, list) else [request.labels] * rows
    if len(labels) != rows:
        raise InvalidInput(
            f"There are {plural(len(labels), 'label')} for {plural(rows, 'id')}; give one for each."
        )
    identity = identity_of({"id": request.id, "lot": request.lot, "wafer": request.wafer}, rows)
    return _read(identity, column_of("labels", labels), request, model.stored.labels, in_table=False)


def from_table(model: LoadedModel, table: Table, options: OutcomeOptions) -> Read:
    given = given_in_table(model, table, options.id, lot=options.lot, wafer=options.wafer)
    identity = identity_of(given, table.rows)
    if not table.rows:
        raise InvalidInput("There are no outcomes; give a row for each part.")
    if identity.id is None:
        raise _ask("id", "identifies each part", table)
    labels = table.column(options.label or _label_of(model, table, options))
    same = canonical(labels.name) == canonical(model.stored.label or "")
    known = model.stored.labels if same else _known_elsewhere(labels, options)
    outcomes, warnings = _read(identity, labels, options, known, in_table=True)
    return outcomes, [*table.warnings, *warnings]


def _known_elsewhere(labels: Column, options: OutcomeOptions) -> LabelValues:
    """A 1 under "returned" does not mean what it meant in training. And a list of returns is all bad."""
    counts = tally(labels)
    told = options.accept_label or options.reject_label or names.of_success(labels.name)
    if counts and not told and pair_among(counts) in FLAGS:
        text = f'Say with "reject_label" which value of "{labels.name}" means that a part is bad.'
        raise InvalidInput.asking(Question("reject_label", text, choices_of(counts), True, "accept_label"))
    return LabelValues(accept=["good"] if keys(counts) <= keys(options.reject_label) else [], reject=[])


def _label_of(model: LoadedModel, table: Table, options: OutcomeOptions) -> str:
    tags = columns_of(table, model.stored, options.id).tags.values()
    others = [name for name in table.names if name not in tags]
    for fitting in (
        [name for name in others if canonical(name) == "outcome"],
        [name for name in others if names.of_verdict(name) or name == model.stored.label],
        others,
    ):
        if len(fitting) == 1 and canonical(fitting[0]) != "decision":  # the model's own is no outcome
            return fitting[0]
    raise _ask("label", "says what each part proved to be", table)


def _ask(option: str, purpose: str, table: Table) -> InvalidInput:
    text = f'Say with "{option}" which column {purpose}; the columns are {listing(table.names, 20)}.'
    return InvalidInput.asking(Question(option, text, tuple(map(Choice, table.names[:20]))))


def _read(
    identity: Identity, labels: Column, options: OutcomeOptions, known: LabelValues, in_table: bool
) -> Read:
    meanings = LabelOptions(accept_label=options.accept_label, reject_label=options.reject_label)
    label_map = label_map_of(labels, meanings, in_table=in_table, known=known)
    verdicts, gaps = label_map.read(labels).tolist(), [None] * len(labels.numbers)
    tags = (texts or gaps for texts in (identity.id, identity.lot, identity.wafer, identity.die))
    outcomes = [
        Outcome(id, lot, wafer, die, verdict == GOOD)
        for id, lot, wafer, die, verdict in zip(*tags, verdicts, strict=True)
        if id is not None and verdict in (GOOD, BAD)
    ]
    warnings = list(label_map.warnings(meanings))
    if len(outcomes) < len(verdicts):
        warnings.append(
            f"Left out {plural(len(verdicts) - len(outcomes), 'row')} without an id or a verdict."
        )
    return outcomes, warnings
