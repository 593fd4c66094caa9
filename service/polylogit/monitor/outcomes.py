"""How many of a version's accepted parts proved bad."""

import sqlalchemy as sql

from polylogit.core.decision.policy import ACCEPT
from polylogit.core.selection.metrics import bounds
from polylogit.record.database import Database
from polylogit.record.schema import outcomes
from polylogit.schemas.monitoring.line import Proven
from polylogit.schemas.stored import StoredModel
from polylogit.schemas.validation import Rate
from polylogit.summary import percent


def proven(database: Database, stored: StoredModel, accepted: int) -> Proven:
    """Returns alone give no rate among the checked parts, and no escape rate is given at all: that would
    need the outcomes of scrapped parts.
    """
    checked, bad = _counts(database, stored) if database.exists else (0, 0)
    accepted, rate = max(accepted, checked), None
    if not checked:
        message = "No accepted part has an outcome yet."
    elif bad == checked < accepted:
        message = (
            f"{bad:,} of {accepted:,} accepted parts proved bad, so at least {percent(bad / accepted)} are. "
            "No part is known to be good, so the rate is unknown."
        )
    else:
        low, high = bounds(bad / checked, checked)
        rate = Rate(value=bad / checked, low=low, high=high)
        message = (
            f"Of {checked:,} accepted parts with an outcome, {bad:,} proved bad: {percent(rate.value)} "
            f"(95% bounds {percent(low)} to {percent(high)})."
        )
        if checked < accepted:
            message += (
                f" That holds for the other {accepted - checked:,} only if these were picked at random."
            )
    at_least = bad / accepted if checked else None
    return Proven(
        accepted=accepted, checked=checked, bad=bad, at_least=at_least, bad_rate=rate, message=message
    )


def _counts(database: Database, stored: StoredModel) -> tuple[int, int]:
    query = sql.select(sql.func.count(), sql.func.count().filter(~outcomes.c.good)).where(
        outcomes.c.name == stored.name,
        outcomes.c.version == stored.version,
        outcomes.c.decision == ACCEPT,
        outcomes.c.counted,
    )
    with database.reading() as connection:
        checked, bad = connection.execute(query).one()
    return checked, bad
