"""What a fit chose, in a sentence."""

from collections.abc import Sequence

from ssfcm.methods.shrinkage.blending import STANDARDISED, Shares
from ssfcm.methods.shrinkage.folds import Fold

NOTHING_HELD_OUT = f"The metric is {STANDARDISED}, since holding out any label would leave its class with none."


def describe(shares: Shares, folds: Sequence[Fold], failed: Sequence[str] = ()) -> str:
    largest_first = sorted(shares.items(), key=lambda item: -item[1])
    parts = [f"{share:.0%} {name}" for name, share in largest_first if share > 0.005]
    counts = {"label": sum(len(fold.rows) for fold in folds), "pair": sum(fold.n_pairs for fold in folds)}
    evidence = [f"{count} held-out {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count]
    failures = f" {_joined(failed)} could not be fitted in any fold." if failed else ""
    return f"The metric is {_joined(parts)}, chosen on {_joined(evidence)}.{failures}"


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
