"""Features that are times, such as `0h`, `Day8` or `KO 30 min`, in the order of time."""

import re
from collections.abc import Sequence
from typing import TypedDict

_HOURS = {"s": 1 / 3600, "sec": 1 / 3600, "min": 1 / 60, "h": 1, "hr": 1, "hour": 1, "hpi": 1, "hpf": 1}
_HOURS |= {"d": 24, "day": 24, "dpi": 24, "dpf": 24, "w": 168, "wk": 168, "week": 168, "month": 730}
_BEFORE = _HOURS | {"t": 1, "time": 1, "zt": 1, "ct": 1}  # `t2` says that 2 is a time, in whatever unit
_NUMBER = r"((?:(?<![^\s_(])-)?\d+(?:[.,]\d+)?)"  # in `WT-2h` the hyphen is no minus
# In `rep1_S1` the letter belongs to the number after it.
_UNIT_AFTER = re.compile(rf"(?<![\d.,]){_NUMBER}(?:[ _](?![a-z]+\d))?({'|'.join(_HOURS)})s?(?![a-z])", re.IGNORECASE)
_FRACTION = re.compile(rf"(?<![a-z\d])(\d+)[_p](\d+(?:{'|'.join(_HOURS)})s?)(?![a-z])", re.IGNORECASE)
_UNIT_BEFORE = re.compile(
    rf"(?<![a-z])({'|'.join(unit for unit in _BEFORE if unit not in ('s', 'w'))})s?[ _]?{_NUMBER}", re.IGNORECASE
)
_FEWEST_TIMES = 3


class TimePoint(TypedDict):
    feature: int
    condition: str  # the rest of the feature's name; blank if all have the same
    label: str  # the time as it was typed


def time_course(names: Sequence[str]) -> list[TimePoint]:
    """The features by condition, in order of appearance, and then by time. Empty unless every name holds a time."""
    fractions = [_FRACTION.search(name) for name in names]
    # `1_5h` is an hour and a half, unless every name has a number before its time, as replicates do.
    if not all(fractions) or any(match and match[1] == "0" for match in fractions):
        names = [_FRACTION.sub(r"\1.\2", name) for name in names]
    points = []
    for feature, name in enumerate(names):
        if match := _UNIT_AFTER.search(name):
            number, unit = match.groups()
        elif match := _UNIT_BEFORE.search(name):
            unit, number = match.groups()
        else:
            return []
        condition = " ".join(part.strip(" _-.:") for part in (name[: match.start()], name[match.end() :])).strip()
        points.append((condition, float(number.replace(",", ".")) * _BEFORE[unit.lower()], feature, match[0]))
    conditions = list(dict.fromkeys(condition for condition, *_ in points))
    if len({hours for _, hours, *_ in points}) < _FEWEST_TIMES:
        return []
    is_crossed = 1 < len(conditions) <= len(points) / 2  # otherwise the rest of a name is no condition
    points.sort(key=lambda point: (conditions.index(point[0]) if is_crossed else 0, point[1]))
    return [
        {"feature": feature, "condition": condition if is_crossed else "", "label": label}
        for condition, _, feature, label in points
    ]
