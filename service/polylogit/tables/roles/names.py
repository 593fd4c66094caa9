"""What a column's name speaks of."""

import re
from collections.abc import Callable
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|[#%(\[]")


@lru_cache(4096)
def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def _speaks(pattern: str) -> Callable[[str], bool]:
    """A test for whole words of a name, so that `isBad` and `is_bad` speak of "bad" and `badge` does not."""
    search = re.compile(rf"(?<!\S)(?:{pattern})(?!\S)").search
    return lambda name: search(_words(name[:200])) is not None


_FAILURE = (
    r"\w*(?:fail|defect|reject|scrap|damage|anomal|abnormal|nonconform)\w*"
    r"|(?:is|has)?(?:bad|ng|nok|nogo|faults?|faulty|errors?|broken|invalid|outlier|rework(?:ed)?)"
    r"|(?:not?|non) ?(?:ok|go|good|pass\w*|accept\w*|conform\w*)|out of spec"
)
_SUCCESS = (
    r"(?:is)?(?:pass(?:ed|es|ing)?|accept\w*|admit(?:ted)?|approved|good|ok|okay|go|success\w*"
    r"|conform\w*|qualified|in spec)"
)
_VERDICT = r"\w*results?|verdict|labels?|outcome|status|decision|disposition|judge?ment|class|target|p ?f|^y$"
_NUMBERED = r"id|no|nr|num|number|code|name|#"

of_failure = _speaks(_FAILURE)
of_success = _speaks(_SUCCESS)
of_verdict = _speaks(f"{_FAILURE}|{_SUCCESS}|{_VERDICT}")
of_bin = _speaks(r"(?:h|s|hw|sw|hard|soft)?bin(?:s|ning)?")
of_equipment = _speaks(
    r"(?:test)?(?:site|head)|socket|slot|station|tester|handler|machine|fixture|nest|cavity|chamber|tool|line"
    r"|shift|operator"
)
of_lot = _speaks(rf"(?<!per )(?:(?:sub)?lot|batch|wafer)(?: ?(?:{_NUMBERED}))?$")
# In other languages. Some of these are English for a score, so the cells must agree.
may_be_lot = _speaks(
    r"\w*(?:los|chargen?)(?:nr|nummer)?|lote|lotto|partij?|parti[ae]|šarže|erä|парти\w|\w*(?:批|ロット|로트)\w*"
)
of_date = _speaks(r"date|datetime|timestamp|datum")
of_time = _speaks(r"time|epoch|ts")
of_identifier = _speaks(
    r"(?:id|uid|uuid|udi|sn|s n|idx|barcode)$|^(?:id|unnamed)(?: \d+)?$"
    r"|serial(?: ?(?:no|nr|num|number))?$"
    r"|^(?:row|line|record|part|unit|dut|device|die|chip|board|sample|item|run|seq|sequence)"
    rf"(?: ?(?:{_NUMBERED}|index))?$|^index(?: level \d)?$|^no u$"
)
of_number = _speaks(r"(?:key|no|nr|number|#)$")
of_index = _speaks(r"^(?:unnamed(?: \d+)*|index|level \d)(?: level \d)?$")
of_measurement = _speaks(
    r"[(\[%]|[kmg]?hz|[km]?ohms?|[kmh]?pa|[munp][avwsfm]|rpm|ppm|counts?|cycles|bytes"
    r"|(?:freq|resist|imped|capacit|press|volt|current|power|speed|weight|score|test|income|price)\w*"
)
of_remark = _speaks(r"(?:comments?|notes?|remarks?)$")

# The names below are whole, since `die_temp`, `head_loss` and `rise_time` are scores.
_NUMBER = r"(?: ?(?:id|no|nr|num|number|idx|index|#))?"
of_serial = _speaks(rf"(?:serial|sn|s n|barcode|uid|uuid|ecid){_NUMBER}$")
of_part = _speaks(
    rf"^(?:id|no u|(?:part|unit|dut|device|die|chip|board|sample|item) ?id|(?:unit|dut|die){_NUMBER})$"
)
of_wafer = _speaks(rf"(?<!per )(?:wafer|wfr)(?: ?(?:{_NUMBERED}))?$")
of_site = _speaks(rf"^(?:test ?)?site{_NUMBER}$")
of_head = _speaks(rf"^(?:test ?)?head{_NUMBER}$")
_PLACE = r"(?:coord(?:inate)?s?|loc(?:ation)?|ad+r(?:ess)?|index|idx|die|chip|wafer|map|probe|prober)"
of_die_x = _speaks(rf"^(?:(?:{_PLACE} ?)+(?:x|col|column)(?: ?{_PLACE})?|x ?{_PLACE})$")
of_die_y = _speaks(rf"^(?:(?:{_PLACE} ?)+(?:y|row)(?: ?{_PLACE})?|y ?{_PLACE})$")
may_be_die_x = _speaks(r"^(?:(?:pos ?)?x(?: ?pos(?:ition)?)?|col|column)$")
may_be_die_y = _speaks(r"^(?:(?:pos ?)?y(?: ?pos(?:ition)?)?|row)$")
of_bin_code = _speaks(rf"(?<!per )(?:h|s|hw|sw|hard|soft|hardware|software)?bin(?: ?(?:{_NUMBERED}))?$")
of_test_time = _speaks(
    r"^(?:(?:total|part|die|dut|unit) )?(?:(?:t|test|testing|index|exec|execution) ?(?:time|duration)|test t"
    r"|elapsed(?: time)?)(?: [(\[])?(?: (?:[mu]?s|m s|m?secs?|seconds))?$"
)
of_test_count = _speaks(
    r"^(?:(?:n|no|nr|num|number|count|total|#)(?: of)? ?tests?(?: (?:run|done|executed))?"
    r"|tests? ?(?:count|cnt|run|done|executed)|(?:executed|run) tests|test num)$"
)
