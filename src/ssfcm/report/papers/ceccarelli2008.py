"""A study beside Ceccarelli and Maratea 2008: a verdict on each of their claims."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ssfcm.report.common.blocks import Section, Table, fixed, numbers
from ssfcm.report.papers.claims import Claim, claims_table, sizes_table
from ssfcm.report.study.findings import Findings
from ssfcm.report.study.paper_figures import entropy_curves


def ceccarelli_section(found: Findings) -> Section:
    datasets = found.study.showing("ceccarelli2008")
    with_curves = [dataset for dataset in datasets if len(found.settings(dataset).amounts) > 1]
    lead = (
        "The paper gives its results as figures and prints no scores, so its claims are tested in words. Verdicts use "
        "its equal conditions, the methods that start from the same random centres; the seeded start is in the tables."
    )
    claims = [*_claims_on_scores(found, with_curves), *_claims_on_memberships(found, datasets)]
    blocks = [claims_table(claims), _means_table(found, with_curves), sizes_table(found, "ceccarelli2008")]
    return Section("Beside Ceccarelli and Maratea 2008", [lead, *blocks])


def _claims_on_scores(found: Findings, datasets: list[str]) -> list[Claim]:
    gains: dict[str, float] = {}
    ssfc_gains: dict[str, float] = {}
    is_rising = []
    for dataset in datasets:
        informed = found.methods(dataset, learns_metric=True, random_start=True)
        plain = found.methods(dataset, clusterer_kind="kmeans", learner_kind="", random_start=True)
        if informed and plain:
            curves = pd.DataFrame({name: found.means(dataset, name, "f_measure") for name in [plain[0], *informed]})
            curves = curves.dropna()
            over_kmeans = curves[informed].mean() - curves[plain[0]].mean()
            gains[dataset] = over_kmeans.mean()
            for method in found.methods(dataset, clusterer_kind="ssfc", random_start=True)[:1]:
                ssfc_gains[dataset] = over_kmeans[method]
            is_rising += [curves[method].is_monotonic_increasing for method in informed]

    def claim(text: str, by_dataset: dict[str, float]) -> Claim:
        each = ", ".join(f"{found.title(dataset)} {gain:+.3f}" for dataset, gain in by_dataset.items())
        overall = sum(by_dataset.values()) / max(len(by_dataset), 1)
        evidence = f"F-measure above k-means: {each}; mean {overall:+.3f}."
        return Claim(text, [gain > 0 for gain in by_dataset.values()], evidence)

    return [
        claim("On average, the methods with pairs beat k-means.", gains),
        claim("SSFC, as the paper solves it, beats k-means.", ssfc_gains),
        Claim(
            "The F-measure does not rise regularly with the number of pairs.",
            [sum(is_rising) < len(is_rising) / 2] if is_rising else [],
            f"{sum(is_rising)} of the {len(is_rising)} mean curves rise at every step.",
        ),
    ]


def _claims_on_memberships(found: Findings, datasets: list[str]) -> list[Claim]:
    pairs = {}
    for dataset in datasets:
        curves = entropy_curves(found, dataset)
        both = [
            name
            for kind in ("fcm", "ssfc")
            for name in found.methods(dataset, clusterer_kind=kind, random_start=True)[:1]
        ]
        if len(both) == 2 and all(method in curves for method in both):
            pairs[dataset] = [curves[method] for method in both]

    def compared(measure: Callable[[pd.DataFrame], float], names: list[str]) -> str:
        texts = [f"{found.title(name)} {measure(pairs[name][0]):.3f} → {measure(pairs[name][1]):.3f}" for name in names]
        return ", ".join(texts) + "."

    def at(power: float) -> Callable[[pd.DataFrame], float]:
        return lambda curve: curve.loc[power, "pem"]

    def top(curve: pd.DataFrame) -> float:
        return curve["top_membership"].iloc[0]

    sporulation = [name for name in pairs if name == "sporulation"]
    return [
        Claim(
            "SSFC's sorted memberships are more asymmetric than those of fuzzy c-means.",
            [top(ssfc) > top(fcm) for fcm, ssfc in pairs.values()],
            "Mean top membership, FCM → SSFC: " + compared(top, list(pairs)),
        ),
        Claim(
            "SSFC lowers PEm, at every power from 2 to 10.",
            [bool((ssfc["pem"] < fcm["pem"]).loc[2.0:].all()) for fcm, ssfc in pairs.values()],
            "PEm at p = 2, FCM → SSFC: " + compared(at(2.0), list(pairs)),
        ),
        Claim(
            "On Sporulation the plain partition entropy (p = 1) misses that improvement.",
            [at(1.0)(pairs[name][1]) >= at(1.0)(pairs[name][0]) for name in sporulation],
            "PEm at p = 1, FCM → SSFC: " + compared(at(1.0), sporulation),
        ),
    ]


def _means_table(found: Findings, datasets: list[str]) -> Table:
    methods = dict.fromkeys(method for dataset in datasets for method in found.methods(dataset))

    def mean(dataset: str, method: str) -> float:
        return found.means(dataset, method, "f_measure").mean() if method in found.methods(dataset) else np.nan

    rows = [[method, *numbers(*(fixed(mean(dataset, method), ".3f") for dataset in datasets))] for method in methods]
    header = ["Method", *numbers(*map(found.title, datasets))]
    return Table(header, [rows], "Figure 3 in brief: the pairwise F-measure, averaged over the numbers of pairs.")
