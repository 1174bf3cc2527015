"""What the verdict found, as reports read it."""

from typing import Literal, TypedDict

Verdict = Literal["helped", "no_clear_difference", "worse", "not_tested"]
LEAST_GAIN = 0.02  # a smaller one does not matter, however sure it is

Comparison = TypedDict(
    "Comparison",
    {
        "kind": str,  # labels or pairs
        "n": int,  # of them that were held out
        "n_groups": int,  # in which they were held out, which are the independent cases
        "with": float,  # the share that came out right with the side information
        "without": float,
        "scale": str,  # the plain scale on which the unaided side did better
        "chance_with": float,  # for labels, guessing the largest class; for pairs, random rows in the same clusters
        "chance_without": float,
        "gained": int,
        "lost": int,
        "p": float,  # one-sided, for the difference in the direction that was found
        "p_chance": float,  # one-sided, for the aided side against chance
        "verdict": Verdict,
    },
)


class Expectation(TypedDict):
    """The share of unlabelled rows expected to be in the right class, and its 95% interval."""

    accuracy: float
    low: float
    high: float


class Confusion(TypedDict):
    """Where the held-out labelled rows went."""

    classes: list[str]
    counts: list[list[int]]  # a line for each class: its rows in each class's cluster, and last in any other cluster


class Concern(TypedDict):
    """Something wrong with a result, to be said before all else."""

    kind: str
    text: str
    voids_clusters: bool  # whether markers and a fitted map would only dress up noise


def gain(comparison: Comparison) -> float:
    """How much further above chance the aided side is."""
    return (comparison["with"] - comparison["chance_with"]) - (comparison["without"] - comparison["chance_without"])


def leading(comparisons: list[Comparison]) -> Comparison | None:
    """The comparison that decides the verdict: the larger one, so that two tests give no second chance."""
    return max(comparisons, key=lambda comparison: comparison["n_groups"], default=None)
