"""Faults in what a user gave us, and the wording that their messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. Commands show the message without a traceback, so it names the cause and the fix."""


class BatchWarning(UserWarning):
    """A batch's shift may be a real difference between rows."""


class Caution(str):
    """A note that is to be shown as a warning."""


def listing(items: Iterable[object], limit: int = 10) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - limit} more" if len(words) > limit else ""
    return ", ".join(words[:limit]) + rest


def unknown_name(kind: str, name: object, valid: Iterable[object]) -> str:
    """A message for a name that is not among `valid`, with the nearest one that is."""
    by_folded = {str(option).casefold(): str(option) for option in valid}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
    return f"Unknown {kind} '{name}'.{hint} Choose from: {listing(by_folded.values(), limit=30)}."
