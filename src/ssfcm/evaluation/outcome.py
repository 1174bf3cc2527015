"""What the verdict found, as reports read it."""

from typing import TypedDict

Comparison = TypedDict(
    "Comparison", {"kind": str, "n": int, "without": float, "with": float, "gained": int, "lost": int, "p": float}
)
