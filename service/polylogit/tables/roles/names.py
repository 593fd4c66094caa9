"""What a column's name speaks of."""

import re
from collections.abc import Callable

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|[#%(\[]")


def _speaks(pattern: str) -> Callable[[str], bool]:
    """A test for whole words of a name, so that `isBad` and `is_bad` speak of "bad" and `badge` does not."""
    search = re.compile(rf"(?<!\S)(?:{pattern})(?!\S)").search
    return lambda name: search(" ".join(_WORD.findall(name[:200])).lower()) is not None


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
    rf"(?: ?(?:{_NUMBERED}|index))?$|^index(?: level \d)?$"
)
of_number = _speaks(r"(?:key|no|nr|number|#)$")
of_index = _speaks(r"^(?:unnamed(?: \d+)*|index|level \d)(?: level \d)?$")
of_measurement = _speaks(
    r"[(\[%]|[kmg]?hz|[km]?ohms?|[kmh]?pa|[munp][avwsfm]|rpm|ppm|counts?|cycles|bytes"
    r"|(?:freq|resist|imped|capacit|press|volt|current|power|speed|weight|score|test|income|price)\w*"
)
of_remark = _speaks(r"(?:comments?|notes?|remarks?)$")
