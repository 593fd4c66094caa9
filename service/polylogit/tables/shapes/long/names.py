"""What the name of a long table's column speaks of."""

import re
from collections.abc import Callable
from functools import lru_cache

from polylogit.tables.roles import names
from polylogit.tables.table import canonical


@lru_cache(4096)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", canonical(name[:200]))


def _named(pattern: str) -> Callable[[str], bool]:
    """A test for a whole name, whatever its spaces, underscores and letter case."""
    matches = re.compile(pattern).fullmatch
    return lambda name: matches(_letters(name)) is not None


_TEST = (
    r"(?:test)?(?:test|param(?:eter)?|meas(?:ure(?:ment)?)?|characteristic|variable|signal|metric|item|step)"
)
_LIMIT = r"(?:test|spec)?(?:limit|lim|spec)?"
of_test = _named(rf"{_TEST}(?:name|te?xt|label|desc(?:ription)?)?|name|merkmal")
of_test_number = _named(rf"{_TEST}(?:id|no|nr|num|number)|pin(?:name)?|channel")
of_value = _named(
    rf"(?:{_TEST}d?|raw|result)?(?:val(?:ue)?|result|reading|data)|meas(?:ured|urement)?|(?:mess)?wert"
)
of_low = _named(rf"{_LIMIT}(?:lo|low|lower|min){_LIMIT}|l[st]?l|limitl|llimit")
of_high = _named(rf"{_LIMIT}(?:hi|high|upper|max){_LIMIT}|u[st]?l|hl|limit[uh]|[uh]limit")
of_unit = _named(rf"(?:{_TEST}|value|result)?units?|uom")
_of_attempt = _named(r"(?:retest|attempt|insertion)(?:no|nr|num|number|count|index)?")
OF_PARTS = (names.of_identifier, names.of_serial, names.of_part, names.of_die_x, names.may_be_die_x)
OF_PLACES = (
    names.of_lot,
    names.of_wafer,
    names.of_site,
    names.of_head,
    names.of_die_y,
    names.may_be_die_y,
    _of_attempt,
)
OF_NO_SCORES = (
    of_low,
    of_high,
    of_test_number,
    names.of_bin_code,
    names.of_test_time,
    names.of_time,
    names.of_date,
)
