"""The rows that training leaves out or mends, and how to tell the user."""

from collections import Counter
from dataclasses import dataclass, field

from polylogit.core.dataset import ClassCounts
from polylogit.errors import Choice, Question
from polylogit.tables.roles.questions import gaps_question
from polylogit.tables.table import listing, plural
from polylogit.tables.tally import rows_text

EXAMPLES = 5
CLASSES = ("accept", "reject")


@dataclass(frozen=True)
class LeftOut:
    """Counters that are not by feature are by class.

    `unusable` rows are good parts with a score that prediction would not judge; `gapped` ones, with a gap.
    `empty` rows have no score at all, and `unlogged` parts have no row. `stopped` rows are bad parts whose
    gaps were given drawn scores. `filled` rows keep a gap, for the median to fill.
    """

    unlabelled: int = 0
    neither: int = 0
    weightless: Counter[str] = field(default_factory=Counter)
    empty: Counter[str] = field(default_factory=Counter)
    unlogged: Counter[str] = field(default_factory=Counter)
    unusable: int = 0
    gapped: int = 0
    stopped: int = 0
    filled: int = 0
    gaps_by_feature: Counter[str] = field(default_factory=Counter)
    faults_by_feature: Counter[str] = field(default_factory=Counter)
    examples: tuple[str, ...] = ()

    def __add__(self, other: "LeftOut") -> "LeftOut":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        return LeftOut(**sums | {"examples": sums["examples"][:EXAMPLES]})

    @property
    def by_class(self) -> dict[str, int]:
        counts = self.weightless + self.empty + self.unlogged + Counter(accept=self.unusable)
        return {name: counts[name] for name in CLASSES}

    @property
    def rows(self) -> int:
        return self.unlabelled + self.neither + sum(self.by_class.values())

    def question(self, kept: ClassCounts, impute: bool = False) -> Question | None:
        """What to ask if gaps cost over half of a class."""
        good = kept.good + self.unusable
        rows, gapped = good + kept.bad, self.gapped + self.stopped
        if question := gaps_question(self.gaps_by_feature, gapped, rows, self.gapped, good):
            return question
        # A tester that logs only every so many parts costs both classes alike, and that is no loss.
        tested = {"accept": good, "reject": kept.bad}
        shares = {name: rows / max(1, rows + self.empty[name]) for name, rows in tested.items()}
        worst = min(shares, key=shares.__getitem__)
        if impute or not tested[worst] or 2 * shares[worst] >= max(shares.values()):
            return None
        lost, kind = self.empty[worst], "good" if worst == "accept" else "bad"
        text = (
            f"Gaps would cost {lost:,} of the {lost + tested[worst]:,} {kind} parts, which have no score "
            "at all. Add the tests that those parts ran, or go on without them with the policy "
            '{"missing": "impute"}.'
        )
        return Question("policy.missing", text, (Choice("impute", lost, "Go on without those parts."),))

    def causes(self) -> str:
        more = ", and more" if self.faults_by_feature.total() > len(self.examples) else ""
        return listing(self.examples, EXAMPLES) + more

    def warnings(self) -> list[str]:
        told = {
            "without a label": self.unlabelled,
            "with a label that is neither accept_label nor reject_label": self.neither,
            "with a weight of 0": self.weightless.total(),
            f"with a gap, an unreadable cell or an outlier: {self.causes()}": self.unusable,
        }
        warnings = [f"Left out {rows_text(rows)} {why}." for why, rows in told.items() if rows]
        if untested := self.empty + self.unlogged:
            parts = plural(untested.total(), "part")
            warnings.append(f"Left out {parts} with no results, {untested['reject']:,} of them bad.")
        if self.stopped:
            warnings.append(
                f"Filled the gaps of {plural(self.stopped, 'bad part')} with scores drawn from good parts, "
                "so the rates are those of parts that run every test."
            )
        if self.filled:
            warnings.append(f"Filled the gaps in {rows_text(self.filled)} with each feature's median.")
        return warnings
