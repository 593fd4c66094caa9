from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import polylogit
from polylogit.errors import Conflict

LIMITS = {"limits": {"rise": [0.3, 0.7]}}


def parts(sites=("north", "south", "west"), rows=400):
    """Generated parts that fail where they rise more slowly than they fall."""
    random = np.random.default_rng(0)
    rise, fall, noise = random.normal(0.5, 0.05, (3, rows))
    result = (rise - fall + (noise - 0.5) / 3 < 0.02).astype(int)
    return pd.DataFrame({"rise": rise, "fall": fall, "site": random.choice(sites, rows), "result": result})


def exported(frame, **options):
    return polylogit.train(frame, **{"degree": 1, "lambda_": 1, "policy": LIMITS} | options).to_json()


@pytest.fixture(autouse=True)
def live(local):
    local.import_model(exported(parts()), "line")


OTHERS = {
    'drops the hard limit on "rise"': lambda: exported(parts(), policy={}),
    "at least 0.4 in place of 0.3 to 0.7": lambda: exported(
        parts(), policy={"limits": {"rise": [0.4, None]}}
    ),
    'lacks these features: "fall"': lambda: exported(parts(), ignore="fall"),
    'needs more features: "delay"': lambda: exported(parts().assign(delay=np.sin(range(400)))),
    "in another order": lambda: exported(parts()[["fall", "rise", "site", "result"]]),
    "another unit: s in place of no unit": lambda: exported(
        parts().assign(fall=lambda f: f.fall.map("{:.4f} s".format))
    ),
    'numbers the levels of "site" differently': lambda: exported(parts(("east", "north", "south", "west"))),
    '"site" as a score': lambda: exported(parts((0.5, 1.5, 2.5))),
    'label "0" for good': lambda: exported(parts(), accept_label=0),
    'label "False" for good': lambda: exported(parts().astype({"result": bool}), accept_label=False),
    '"fall" as optional': lambda: exported(parts(), optional="fall"),
    "missing: impute": lambda: exported(parts(), policy=LIMITS | {"missing": "impute"}),
    "out_of_range: extrapolate": lambda: exported(parts(), policy=LIMITS | {"out_of_range": "extrapolate"}),
}


@pytest.mark.parametrize("change", OTHERS)
def test_no_way_to_go_live_passes_the_gate_without_force(store, local, change):
    other = OTHERS[change]()
    for write in (
        lambda: local.import_model(other, "line", promote=True),
        lambda: local.set_alias("line", "production", 2),
        lambda: local.delete_alias("line", "production"),
    ):
        with pytest.raises(Conflict) as refused:
            write()
        assert change in " ".join(refused.value.changes)
        assert (refused.value.model, store.get("line").id) == ("line:2", "line:1")
    assert change in " ".join(local.set_alias("line", "production", 2, force=True).changes)
    assert store.get("line").id == "line:2"


def test_a_promotion_that_passes_lists_the_other_differences(local):
    card = local.change_policy("line", threshold=0.9, limits={"rise": [0.4, 0.7]}, promote=True)
    assert (card.serving, card.aliases) == ("line:2", ["production"])
    assert card.changes[0] == 'It narrows the hard limit on "rise": 0.4 to 0.7 in place of 0.3 to 0.7.'
    assert card.changes[1].startswith("Its threshold is 0.9 in place of")


def test_deleting_the_newest_version_is_gated_too(local):
    local.delete_alias("line", "production")
    assert local.change_policy("line", limits={"rise": [0.4, 0.6]}).serving == "line:2"
    with pytest.raises(Conflict, match="widens"):
        local.delete("line:2")


def test_a_name_that_follows_its_newest_is_pinned_before_a_version_that_fails_the_gate(store, local):
    local.delete_alias("line", "production")
    card = local.change_policy("line", limits={})
    assert (card.serving, store.card("line:1").aliases) == ("line:1", ["production"])
    assert "drops the hard limit" in card.warnings[-1]
    assert "polylogit promote line:2 --force" in card.notice


def test_a_live_version_that_fails_its_checksum_still_guards_its_limits(settings, local):
    local.change_policy("line", limits={})
    path = settings.models_dir / "line" / "1.json"
    path.write_bytes(path.read_bytes().replace(b'"intercept":', b'"intercept":1e-9,"was":'))
    with pytest.raises(Conflict, match="drops the hard limit"):
        local.set_alias("line", "production", 2)


def test_policy_changes_that_wait_add_up(local):
    local.change_policy("line", limits={"fall": [0, 1]})
    third = local.change_policy("line", threshold=0.9)
    assert (third.policy.limits, third.policy.threshold, third.serving) == ({"fall": (0, 1)}, 0.9, "line:1")
    assert "not that of line:3" in local.train(parts(), name="line", degree=1).warnings[-1]
    assert local.change_policy("line:1", threshold=0.8).policy.limits == {"rise": (0.3, 0.7)}


def test_a_policy_that_was_rolled_back_does_not_come_back(local):
    local.change_policy("line", threshold=0.6)
    local.change_policy("line", missing="reject", promote=True)
    local.set_alias("line", "production", 1)
    policy = local.change_policy("line", out_of_range="reject").policy
    assert (policy.automatic, policy.missing) == (True, "review")


def test_a_retrain_on_reordered_columns_gives_the_same_answer(store, local):
    local.train(parts()[["result", "site", "fall", "rise"]], name="line", degree=1, lambda_=1, promote=True)
    first, second = (store.get(model).predict([0.51, 0.45, "west"]) for model in ("line:1", "line"))
    assert (second.model, second.decision) == ("line:2", first.decision)
    assert second.probability == pytest.approx(first.probability)


def test_a_retrain_remembers_the_label_and_the_roles_and_waits(local):
    frame = parts().assign(lot=np.arange(400) // 40, result=lambda frame: 1 - frame.result)
    first = local.train(frame, name="told", accept_label=0, ignore="site", group="lot")
    second = local.train(frame, name="told")
    assert (second.serving, second.weights, second.labels) == ("told:1", first.weights, first.labels)
    assert second.validation == first.validation


def test_a_level_that_a_retrain_lacks_keeps_its_number_and_is_not_accepted(store, local):
    card = local.train(parts(("east", "south", "west")), name="line", degree=1, promote=True)
    assert (card.categories["site"], card.retired_levels) == (
        ["north", "south", "west", "east"],
        {"site": ["north"]},
    )
    fresh = polylogit.train(parts(("east", "south", "west")), degree=1, lambda_=card.lambda_)
    scores = [[0.45, 0.47, site] for site in ("north", "south", "west", "east")]
    answers = store.get("line").predict(scores)
    assert answers.reason[0] == "unseen_category:site"
    assert answers.probability[1:] == pytest.approx(fresh.predict(scores).probability[1:], abs=0.02)


def test_a_once_is_good_for_repeats_of_one_request_and_for_no_other(local):
    quick = {"name": "line", "degree": 1, "lambda_": 1, "promote": True}
    requests = [
        partial(local.train, parts(), **quick),
        partial(local.train, parts(rows=300), **quick),
        partial(local.train, parts(), **quick | {"lambda_": 2}),
        partial(local.train, parts(), **quick | {"promote": False}),
        partial(local.change_policy, "line", threshold=0.8),
        partial(local.change_policy, "line", threshold=0.9),
        partial(local.import_model, exported(parts()), "line"),
        partial(local.import_model, exported(parts(rows=300)), "line"),
    ]
    for version, (request, other) in enumerate(pairwise([*requests, requests[0]]), 2):
        once = f"key {version}"
        assert request(once=once).version == request(once=once).version == version
        with pytest.raises(Conflict, match=f"Another request stored line:{version} "):
            other(once=once)
