"""Whatever is written without force, the bare name keeps its limits, its reading of scores and its labels."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import polylogit
from polylogit.cli.local import Local
from polylogit.errors import Conflict, NotFound
from polylogit.settings import Settings
from polylogit.store.store import Store

FIT = {"label": "result", "degree": 1, "lambda_": 1, "validate": False}
LIMITS = st.fixed_dictionaries(
    {}, optional={name: st.sampled_from([[-1, 1], [-2, 2], [None, 1]]) for name in "ab"}
)
POLICIES = st.fixed_dictionaries(
    {}, optional={"limits": LIMITS, "missing": st.sampled_from(["review", "impute"])}
)
COLUMNS = st.permutations(["a", "b", "site"])
SITES = st.sampled_from(["xy", "xy", "wxy", "yz"])
ALIASES = st.sampled_from(["production", "production", "trial"])
VERSIONS = st.integers(0, 20)


def table(columns, sites):
    """Generated parts that are labelled 1 where `a` is high."""
    a, b, noise = np.random.default_rng(0).normal(size=(3, 120)) * 2
    cells = {"a": a, "b": b, "site": np.resize(list(sites), 120)}
    return {name: cells[name] for name in columns} | {"result": (a + noise / 2 > 0).astype(int)}


class Line(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.local, self.store = (kind(Settings(models_dir=self.folder)) for kind in (Local, Store))
        self.levels, self.ends = [], set()

    def teardown(self):
        shutil.rmtree(self.folder)

    def version(self, choice):
        versions = self.store.versions("line").versions
        return versions[choice % len(versions)].version

    @initialize(limits=LIMITS, follows=st.booleans())
    def start(self, limits, follows):
        self.local.train(table(["a", "b", "site"], "xy"), name="line", policy={"limits": limits}, **FIT)
        if follows:
            self.local.delete_alias("line", "production")

    @rule(
        columns=COLUMNS,
        sites=SITES,
        policy=POLICIES,
        accept=st.sampled_from([None, None, 0]),
        promote=st.booleans(),
    )
    def train(self, columns, sites, policy, accept, promote):
        with suppress(Conflict):
            self.local.train(
                table(columns, sites), name="line", policy=policy, accept_label=accept, promote=promote, **FIT
            )

    @rule(
        columns=COLUMNS, sites=SITES, policy=POLICIES, accept=st.sampled_from([1, 0]), promote=st.booleans()
    )
    def import_model(self, columns, sites, policy, accept, promote):
        model = polylogit.train(table(columns, sites), policy=policy, accept_label=accept, **FIT)
        with suppress(Conflict):
            self.local.import_model(model.to_json(), "line", promote=promote)

    @rule(choice=st.none() | VERSIONS, policy=POLICIES, promote=st.booleans())
    def change_policy(self, choice, policy, promote):
        model = "line" if choice is None else f"line:{self.version(choice)}"
        with suppress(Conflict):
            self.local.change_policy(model, threshold=0.6, promote=promote, **policy)

    @rule(alias=ALIASES, choice=VERSIONS)
    def promote_or_roll_back(self, alias, choice):
        with suppress(Conflict):
            self.local.set_alias("line", alias, self.version(choice))

    @rule(alias=ALIASES)
    def delete_alias(self, alias):
        with suppress(Conflict, NotFound):
            self.local.delete_alias("line", alias)

    @rule(choice=VERSIONS)
    def delete(self, choice):
        if self.store.versions("line").total > 1:
            with suppress(Conflict):
                self.local.delete(f"line:{self.version(choice)}")

    @invariant()
    def the_line_is_as_the_stations_know_it(self):
        model = self.store.get("line")
        levels = model.card.categories["site"]
        assert (model.card.features, levels[: len(self.levels)]) == (["a", "b", "site"], self.levels)
        self.levels = levels
        for name, (low, high) in model.card.policy.limits.items():
            self.ends |= {(name, high + 0.01), *([] if low is None else [(name, low - 0.01)])}
        for name, score in self.ends:
            assert model.predict({"a": 0.9, "b": 0, "site": "y", name: score}).reason == f"limit:{name}"
        high, low, gap = model.predict([[0.9, 0, "y"], [-0.9, 0, "y"], [0.9, None, "y"]]).probability
        assert low < high
        assert np.isnan(gap)

    @invariant()
    def the_history_tells_which_version_was_live(self):
        events = self.store.history("line").events
        assert events[0].serving == self.store.get("line").card.version
        assert [event.previous for event in events] == [*(event.serving for event in events[1:]), None]


TestLine = Line.TestCase
TestLine.settings = settings(max_examples=40, stateful_step_count=25)
