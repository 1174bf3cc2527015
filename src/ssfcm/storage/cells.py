"""Users' text in a CSV file stays text when a spreadsheet opens it."""

import re

_FORMULA = re.compile(r"[=@\t\r]|[-+](?!(\d*\.?\d+([eE][-+]?\d+)?)?$)")  # a signed number or a bare sign is none


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
