"""Retests, repeats, lots and drift do not flatter the card. All the lines here are generated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

import polylogit
from polylogit.core.dataset import Block, Dataset
from polylogit.core.selection.folds import folds_of, in_units, last_tests
from polylogit.errors import UntrustedFit

FIXED = {"degree": 1, "lambda_": 1}


def table(scores, good, **others):
    return pd.DataFrame(scores).add_prefix("t").assign(**others, passed=good * 1)


def wide(random, rows):
    """Forty tests, of which two matter."""
    scores = random.normal(size=(rows, 40))
    return table(scores, random.random(rows) < expit(4 - 2 * scores[:, 3] - scores[:, 7] ** 2))


def retested(random, rows):
    """Each failure is tested three times under its serial, and fails each time."""
    scores = random.normal(size=(rows, 8))
    good = random.random(rows) < expit(3.5 - 2 * scores[:, 0])
    part = np.repeat(np.arange(rows), np.where(good, 1, 3))
    readings = scores[part] + 0.02 * random.normal(size=(len(part), 8))
    return table(readings, good[part], serial=[f"SN{number:06}" for number in part])


def in_lots(random, rows):
    """Each lot of fifty shifts the scores, and has a yield of its own that they do not foretell."""
    lot = np.arange(rows) // 50
    scores = random.normal(size=(rows, 4)) + 0.7 * random.normal(size=(lot[-1] + 1, 4))[lot]
    good = random.random(rows) < expit(3.5 - 2 * scores[:, 0] + random.normal(size=lot[-1] + 1)[lot])
    return table(scores, good, lot=[f"L{number}" for number in lot])


def coverage(line, runs, rows=1000, **options):
    random, covered = np.random.default_rng(0), []
    fresh = line(random, 20_000)
    for _ in range(runs):
        model = polylogit.train(line(random, rows), label="passed", **options)
        told, true = model.card.validation, model.evaluate(fresh)
        rates = [
            (getattr(told, name), getattr(true, name)) for name in ("escape_rate", "overkill_rate", "dppm")
        ]
        covered.append([rate.low <= actual.value <= rate.high for rate, actual in rates])
    return np.mean(covered, 0)


@pytest.mark.parametrize("line", [wide, retested, in_lots])
def test_bounds_cover_the_true_rates(line):
    assert coverage(line, runs=10).mean() >= 0.9


def coin_flips(random, kind):
    scores, good = random.normal(size=(300, 30 if kind == "wide" else 3)), random.random(300) < 0.7
    if kind == "lots":
        lot = np.arange(300) // 15
        shifted = 0.3 * scores + random.normal(size=(20, 3))[lot]
        return table(shifted, random.random(300) < random.beta(1, 0.5, 20)[lot], lot=[f"L{n}" for n in lot])
    part = np.repeat(np.arange(300), 1 if kind == "wide" else 3)
    if kind == "retests":
        readings = scores[part] + 0.01 * random.normal(size=(900, 3))
        return table(readings, good[part], serial=[f"SN{number:06}" for number in part])
    return table(scores[part], good[part])


def refusals(kind, runs):
    random, refused = np.random.default_rng(0), 0
    for _ in range(runs):
        try:
            polylogit.train(coin_flips(random, kind), label="passed")
        except UntrustedFit:
            refused += 1
    return refused / runs


@pytest.mark.parametrize("kind", ["wide", "repeats", "retests", "lots"])
def test_coin_flips_are_refused(kind):
    assert refusals(kind, runs=10) >= 0.9


def block_of(scores, **keys):
    signs = np.where(np.arange(scores.shape[1]) % 7 == 0, -1.0, 1.0)
    return Block(scores, signs, np.ones(len(signs)), **keys)


def test_a_part_and_its_repeats_stay_in_one_fold_with_their_lot():
    scores, rows = np.random.default_rng(0).normal(size=(2, 600)), np.arange(600)
    scores[:, 400] = scores[:, 5]
    ids = np.where(rows == 599, 400, rows)
    for fold in folds_of(in_units(block_of(scores, groups=rows // 60, ids=ids), (), lots_given=False)):
        assert len({*fold[:60], fold[400], fold[599]}) == 1
        assert len(set(fold[60:120])) == 1


@pytest.mark.parametrize(
    ("decimals", "features", "together"), [(6, 1, True), (2, 2, True), (0, 3, False), (1, 1, False)]
)
def test_equal_scores_are_repeats_only_if_chance_would_not_give_them(decimals, features, together):
    scores = np.random.default_rng(0).normal(size=(features, 1000)).round(decimals).repeat(2, 1)
    assert (in_units(block_of(scores), (), lots_given=False).groups is not None) == together


def test_a_sample_does_not_count_a_test_that_a_later_row_replaces():
    scores = np.random.default_rng(0).normal(size=(1, 20_000))
    block = block_of(scores, ids=np.arange(20_000) % 15_000)
    parts = Dataset(block.split(3000), Dataset.of(block).counts)
    sample = parts.sample(2000)
    assert list(last_tests(sample, parts)) == list(np.isin(sample.scores[0], scores[0, 5000:]))


def test_a_retested_part_counts_once_by_its_last_test():
    random = np.random.default_rng(0)
    scores = random.normal(size=(520, 2))
    good = np.append(scores[:500, 0] < 1.2, np.ones(20, bool))
    again = np.flatnonzero(~good)[:20]
    parts = table(scores, good, serial=[f"SN{number:04}" for number in [*range(500), *again]])
    model = polylogit.train(parts, label="passed", **FIXED)
    for counts in (model.card.validation.counts, model.evaluate(parts).counts):
        assert sum(dict(counts.good).values()) == good.sum()
        assert sum(dict(counts.bad).values()) == 500 - good.sum()


@pytest.mark.parametrize(("rows", "lots"), [(200, "mixed"), (250, "whole")])
def test_five_lots_are_kept_whole_and_fewer_are_said_to_be_mixed(rows, lots):
    card = polylogit.train(in_lots(np.random.default_rng(1), rows), label="passed", **FIXED).card
    assert card.validation.lots == lots
    assert any("Lots were mixed" in warning for warning in card.warnings) == (lots == "mixed")


def drifting(rows, by, seed=0):
    """The first test reads ever lower, by `by` deviations in all."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, 3))
    good = random.random(rows) < expit(5 * (1.5 - scores[:, 0]))
    scores[:, 0] -= np.linspace(0, by, rows)
    return scores, good


def test_the_latest_parts_rates_are_given_and_restated_if_they_are_clearly_worse(tmp_path):
    scores, good = drifting(6000, 1.5)
    model = polylogit.train(scores, good, group=np.arange(6000) // 100, **FIXED)
    model.save(tmp_path / "model.json")
    revised = polylogit.load(tmp_path / "model.json").with_policy(threshold=0.5)
    for some in (model, revised, model.with_policy(threshold=0.5, limits={"x2": [-1, 9]})):
        latest, told = some.card.validation.latest, some.card.validation
        escapes = np.mean(some.predict(scores[-600:]).decision[~good[-600:]] == "accept")
        assert latest.parts == 600
        assert told.escape_rate.high < latest.escape_rate.value == pytest.approx(escapes, abs=0.1)
        assert f"escapes {latest.escape_rate.value:.1%}" in some.card.warnings[0]
    assert revised.evaluate(scores, good).latest.escape_rate.value > 0.8


def test_a_steady_line_or_a_sorted_table_shows_no_drift():
    for seed in range(10):
        scores, good = drifting(2000, 0, seed)
        for order in (np.arange(2000), np.argsort(-scores[:, 0]), np.argsort(good)):
            assert polylogit.train(scores[order], good[order], **FIXED).card.validation.latest is None


def test_counts_dppm_and_what_caught_the_bad_parts_follow_the_decisions():
    model = polylogit.train(*drifting(2000, 0), **FIXED, policy={"limits": {"x1": [None, 2.2]}})
    scores, good = drifting(5000, 0, seed=1)
    scores[:300, 1] = 50
    result, answers = model.evaluate(scores, good), model.predict(scores)
    for counts, rows in ((result.counts.good, good), (result.counts.bad, ~good)):
        assert dict(counts) == {name: np.sum(answers.decision[rows] == name) for name in dict(counts)}
    accepted, reasons = answers.decision == "accept", answers.reason[~good]
    exact = binomtest(int(np.sum(accepted & ~good)), int(accepted.sum()))
    assert dict(result.dppm) == pytest.approx(
        dict(
            zip(
                ("value", "low", "high"),
                1e6 * np.array([exact.statistic, *exact.proportion_ci()]),
                strict=True,
            )
        )
    )
    stopped = np.isnan(answers.probability[~good])
    assert dict(result.caught) == {
        "limits": np.sum(reasons == "limit:x1"),
        "checks": np.sum(stopped & (reasons != "limit:x1")),
        "model": np.sum(~stopped & ~accepted[~good]),
    }


def test_what_the_limits_catch_is_restated():
    scores, good = drifting(2000, 0)
    caught = polylogit.train(scores, good).with_policy(limits={"x1": [None, 2]}).card.validation.caught
    assert caught.limits == np.sum(scores[~good, 0] > 2)


def signed_lots(random, count):
    """Each lot has a signature in its scores, and a yield of its own that no other lot foretells."""
    lot = np.arange(count).repeat(40)
    scores = random.normal(size=(count, 12))[lot] + 0.2 * random.normal(size=(len(lot), 12))
    scores[:, 0] = random.normal(size=len(lot))
    return (
        scores,
        random.random(len(lot)) < expit(2.5 * scores[:, 0] + 2 * random.normal(size=count)[lot]),
        lot,
    )


def test_validation_by_group_matches_unseen_lots():
    random, losses = np.random.default_rng(0), []
    for _ in range(12):
        scores, labels, lot = signed_lots(random, 30)
        grouped, by_row = polylogit.train(scores, labels, group=lot), polylogit.train(scores, labels)
        fresh = signed_lots(random, 300)[:2]
        losses.append(
            [[model.card.validation.log_loss, model.evaluate(*fresh).log_loss] for model in (grouped, by_row)]
        )
    (grouped_told, grouped_true), (row_told, row_true) = np.mean(losses, 0)
    assert grouped_told == pytest.approx(grouped_true, rel=0.12)
    assert row_told < 0.7 * row_true
