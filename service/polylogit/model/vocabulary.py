"""Between the user's names and the numbers that the mathematics gives to variables and features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.decision.envelope import Envelope
from polylogit.core.decision.policy import Rules
from polylogit.core.features.terms import Monomial
from polylogit.errors import InvalidInput
from polylogit.schemas.policy import Policy
from polylogit.tables.encode import Levels
from polylogit.tables.table import canonical, listing


class Vocabulary:
    """A variable is named by its feature, or as `feature=level` if it is an indicator."""

    def __init__(self, features: Sequence[str], categories: Levels) -> None:
        self.features = features
        self.categories = categories
        indicators = [f"{name}={level}" for name in features for level in categories.get(name, ())[1:]]
        self.names = ["1", *features, *indicators]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        numbers = {canonical(name): number for number, name in enumerate(self.names) if number}
        if len(numbers) < len(self.names) - 1:
            twice = Counter(map(canonical, self.names[1:])).most_common(1)[0][0]
            raise InvalidInput(f'"{twice}" names both a column and a category\'s level; rename the column.')
        return numbers

    def narrowed(self, features: Sequence[int]) -> "Vocabulary":
        names = [self.features[feature] for feature in features]
        return Vocabulary(names, {name: self.categories[name] for name in names if name in self.categories})

    def monomial(self, term: Mapping[str, int]) -> Monomial:
        variables: list[int] = []
        for name, power in term.items():
            number = self._numbers.get(canonical(name))
            if number is None or self.names[number] in self.categories:
                usable = [known for known in self.names[1:] if known not in self.categories]
                raise InvalidInput(f'A term has "{name[:80]}", which is none of {listing(usable)}.')
            if number > len(self.features) and sum(term.values()) > 1:
                raise InvalidInput(f'"{name}" is a category\'s level, and can enter only alone, at power 1.')
            variables += [number] * power
        return tuple(sorted(variables))

    def terms(self, monomials: Sequence[Monomial]) -> list[dict[str, int]]:
        if self.categories:
            assert self._numbers  # Names that clash could not be read back.
        return [{self.names[variable]: term.count(variable) for variable in term} for term in monomials]

    def settled(self, policy: Policy) -> Policy:
        """The policy, with its limits under the features' own spelling."""
        if not policy.limits:
            return policy
        scores = {canonical(name): name for name in self.features if name not in self.categories}
        for name in policy.limits:
            if canonical(name) not in scores:
                raise InvalidInput(
                    f'There is a limit on "{name[:80]}", which is not a numeric feature '
                    f"({listing(list(scores.values()))}). A new version keeps the limits of the one that "
                    "serves unless it is given its own; give limits on those features only, "
                    'or drop them all with policy={"limits":{}}.'
                )
        limits = {scores[canonical(name)]: limit for name, limit in policy.limits.items()}
        if len(limits) < len(policy.limits):
            raise InvalidInput("The policy has two limits on one feature; give one.")
        return policy.model_copy(update={"limits": limits})

    def rules(self, policy: Policy, envelope: Envelope, levels: Mapping[int, Vector]) -> Rules:
        limits: Matrix = np.repeat([[-np.inf], [np.inf]], len(self.features), 1)
        for name, (low, high) in self.settled(policy).limits.items():
            limits[:, self.features.index(name)] = (
                -np.inf if low is None else low,
                np.inf if high is None else high,
            )
        thresholds = policy.threshold, policy.reject_below
        return Rules(*thresholds, limits, policy.out_of_range, policy.missing, envelope, dict(levels))
