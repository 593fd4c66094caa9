"""The same weights under another policy."""

from polylogit.core.arrays import Matrix
from polylogit.model import report
from polylogit.model.storing import held_out_of
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.policy import Policy
from polylogit.schemas.stored import StoredModel

_THRESHOLDS = {"threshold", "reject_below", "costs"}
_UNKNOWN = "The rates under this policy are not known; evaluate the model on labelled parts to measure them."


def revised(stored: StoredModel, policy: Policy, kept: Matrix | None = None) -> StoredModel:
    """New thresholds restate the rates from the held-out parts. Any other change leaves them unknown."""
    policy = Vocabulary(stored.features, stored.categories).settled(policy)
    validation, held_out, warnings = stored.validation, stored.held_out, []
    if policy.model_dump(exclude=_THRESHOLDS) != stored.policy.model_dump(exclude=_THRESHOLDS):
        held_out = None
    if validation is not None and held_out is not None:
        classes = held_out_of(held_out[0]), held_out_of(held_out[1])
        validation = validation.model_copy(update=report.rates(classes, policy, report.REFIT_WORTH))
        warnings = report.rate_warnings(validation, classes, policy)
        if (share := validation.review_rate or 0) > report.MANY_REVIEWS:
            warnings.append(f"About {share:.0%} of parts would go to review under this policy.")
    elif validation is not None:
        unknown = dict.fromkeys(("escape_rate", "overkill_rate", "review_rate"))
        validation, warnings = validation.model_copy(update=unknown | {"trade_off": []}), [_UNKNOWN]
    changes = {"policy": policy, "validation": validation, "held_out": held_out}
    return stored.model_copy(update=changes | {"version": None, "warnings": stored.notes + warnings})
