"""The built-in learners and clusterers in plain words."""

import re

# By the name in a config: a title, and what it does.
_PARTS = {
    "gdml": ("GDML metric", "GDML draws each class together while it keeps the classes apart."),
    "nca": ("NCA metric", "NCA makes a row's likely neighbours share its class."),
    "mcml": ("MCML metric", "MCML tries to collapse each class to a point."),
    "lmnn": ("LMNN metric", "LMNN keeps other classes a margin away from each row's nearest neighbours."),
    "debie": ("De Bie's metric", "De Bie's metric keeps the directions in which linked rows agree."),
    "itml": ("ITML metric", "ITML meets the pairs with the least change to the plain metric."),
    "rca": ("RCA metric", "RCA shrinks the directions in which linked rows differ."),
    "auto": ("Auto-chosen metric", "Held-out labels choose a blend of learned and plain metrics."),
    "kmeans": ("k-means", "Each row goes to the nearest centre."),
    "km": ("k-means", "Each row goes to the nearest centre."),
    "fcm": ("fuzzy c-means", "Each row is shared among the centres, and labels do not guide it."),
    "ssfcm": ("semi-supervised c-means", "Fuzzy c-means (ssFCM) pulls labelled rows towards their class."),
    "ssfc": ("c-means with cluster metrics", "Fuzzy c-means (SSFC) learns a metric for each cluster."),
    "guided": ("guided c-means", "Guided c-means learns its scaling and metric while it clusters."),
    "cop_kmeans": ("COP k-means", "This k-means treats pairs as rules."),
    "pck_means": ("PCK-means", "This k-means pays a penalty for each pair that it breaks."),
    "mpck_means": ("MPCK-means", "This k-means pays for broken pairs, and learns a metric."),
    "lda": ("linear discriminant", "A linear classifier is fitted to the labelled rows."),
    "logistic": ("logistic regression", "A linear classifier is fitted to the labelled rows."),
    "forest": ("random forest", "A forest of trees is fitted to the labelled rows."),
    "trees": ("extra trees", "A forest of randomised trees is fitted to the labelled rows."),
    "svm": ("support vector machine", "A tuned kernel classifier is fitted to the labelled rows."),
    "spreading": ("label spreading", "Labels spread along a graph of neighbours."),
    "self_training": ("self-training", "Logistic regression adds its surest answers to its labels."),
}
_ALIASES = {"xj": "gdml_pairs", "bc": "debie_pairs"}
_VARIANTS = {
    "standard": "standardised",
    "paper": "the paper's solver",
    "pairs": "from pairs",
    "mahalanobis": "Mahalanobis",
    "random": "random start",
    "auto": "auto-shrunk",
}
_NAME = re.compile(rf"({'|'.join(sorted(_PARTS, key=len, reverse=True))})(\d*)((?:_[a-z]+)*)")


def _described(part: str) -> tuple[str, str]:
    if not (match := _NAME.fullmatch(_ALIASES.get(part, part))):
        return part, ""
    (title, description), dimensions, variants = _PARTS[match[1]], match[2], match[3].split("_")[1:]
    details = [f"{dimensions} dimensions"] * bool(dimensions) + [_VARIANTS.get(word, word) for word in variants]
    return title + f" ({', '.join(details)})" * bool(details), description


def plain_title(method: str) -> str:
    """Of a method that is made of built-in parts, such as `nca+ssfcm`."""
    title = " + ".join(_described(part.strip())[0] for part in method.split("+"))
    return title if title.startswith("k-") else title[0].upper() + title[1:]


def description(method: str) -> str:
    return " ".join(_described(part.strip())[1] for part in method.split("+")).strip()
