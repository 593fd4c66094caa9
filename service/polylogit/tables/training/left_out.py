"""The rows that training leaves out, and how to tell the user."""

from collections import Counter
from dataclasses import dataclass, field

from polylogit.tables.table import listing
from polylogit.tables.tally import rows_text

EXAMPLES = 5


@dataclass(frozen=True)
class LeftOut:
    """`unusable` rows have a score that prediction would not judge; the `gapped` among them, a gap."""

    unlabelled: int = 0
    neither: int = 0
    weightless: int = 0
    unusable: int = 0
    gapped: int = 0
    filled: int = 0
    gaps_by_feature: Counter[str] = field(default_factory=Counter)
    faults_by_feature: Counter[str] = field(default_factory=Counter)
    examples: tuple[str, ...] = ()

    def __add__(self, other: "LeftOut") -> "LeftOut":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        return LeftOut(**sums | {"examples": sums["examples"][:EXAMPLES]})

    @property
    def rows(self) -> int:
        return self.unlabelled + self.neither + self.weightless + self.unusable

    def causes(self) -> str:
        more = ", and more" if self.faults_by_feature.total() > len(self.examples) else ""
        return listing(self.examples, EXAMPLES) + more

    def warnings(self) -> list[str]:
        told = {
            "without a label": self.unlabelled,
            "with a label that is neither accept_label nor reject_label": self.neither,
            "with a weight of 0": self.weightless,
            f"with a gap, an unreadable cell or an outlier: {self.causes()}": self.unusable,
        }
        warnings = [f"Left out {rows_text(rows)} {why}." for why, rows in told.items() if rows]
        if self.filled:
            warnings.append(f"Filled the gaps in {rows_text(self.filled)} with each feature's median.")
        return warnings
