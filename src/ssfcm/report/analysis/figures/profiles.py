"""Each cluster's rows as lines across the features, or through time."""

from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from ssfcm.arrays import Indices
from ssfcm.report.analysis.figures.labels import WITHHELD, name_ticks, upright_height
from ssfcm.report.analysis.findings import Findings
from ssfcm.report.common.style import CHARACTER, Drawn, grid_shape, new_figure, room, shortened, statement, wrapped

_LINES_PER_CLUSTER = 250


def draw_profiles(findings: Findings) -> Drawn:
    shown = findings.shown_clusters
    if findings.is_void and len(shown) > 1:
        return statement(WITHHELD)
    n, course = len(shown), findings.time_course
    wanted_columns = min(n, 2 if n <= 4 and n != 3 else 3 if n <= 9 else 4)
    n_rows, n_columns = grid_shape(n, 2.5, wanted_columns)
    inches = (room(10) - 1.7) / n_columns
    names = [point["label"] for point in course] or findings.feature_names
    height = n_rows * min(2.6 if n <= 4 else 1.8, inches) + 0.5 + upright_height(names, inches)
    figure = new_figure(10, height)
    panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    shades = ScalarMappable(Normalize(0, 1), "viridis_r")
    low, high = np.nanquantile(findings.profiles, [0.001, 0.999])
    low, high = min(low, np.nanmin(findings.profile_centres)), max(high, np.nanmax(findings.profile_centres))
    margin = 0.05 * (high - low) or 1
    runs, drawn_rows = _conditions(findings), []
    for place, (axes, k) in enumerate(zip(panels, shown, strict=False)):
        own = np.flatnonzero(findings.row_clusters == k)[:_LINES_PER_CLUSTER]
        own = own[np.argsort(findings.row_memberships[own], kind="stable")]  # the surest are drawn on top
        drawn_rows.append(own)
        for condition, steps in runs:
            _draw_lines(axes, findings, k, own, steps, shades)
            if condition:
                label = shortened(condition, max(int(inches / len(runs) / CHARACTER), 3))
                axes.text(
                    steps.mean(), 1, label, transform=axes.get_xaxis_transform(), ha="center", va="top", size="small"
                )
        top = high + margin * (4 if len(runs) > 1 else 1)
        axes.set(xlim=(-0.3, len(names) - 0.7), ylim=(low - margin, top), xticks=[])
        size = f" ({findings.clusters[k]['size']:,})"
        axes.set_title(shortened(findings.clusters[k]["name"], int(inches / CHARACTER) - len(size)) + size)
        axes.tick_params(labelleft=place % n_columns == 0, labelsize="small")
        if place + n_columns >= n:
            name_ticks(axes, range(len(names)), names, 0.9 * inches)
            for tick in axes.get_xticklabels():
                tick.set_in_layout(place >= (n_rows - 1) * n_columns)  # higher up, they hang into an empty panel
    for axes in panels[n:]:
        axes.remove()
    figure.supylabel(wrapped(findings.profile_unit, height - 0.3), fontsize="medium", ma="center")
    figure.colorbar(shades, ax=list(panels[:n]), label="membership", shrink=min(1, 2 / n_rows), aspect=25, pad=0.015)
    return Drawn(figure, _data(findings, np.concatenate(drawn_rows)))


def _conditions(findings: Findings) -> list[tuple[str, Indices]]:
    """The features of each condition. No line joins the end of one to the start of the next."""
    conditions = [point["condition"] for point in findings.time_course] or [""] * len(findings.feature_names)
    runs = groupby(range(len(conditions)), conditions.__getitem__)
    return [(condition, np.array(list(steps))) for condition, steps in runs]


def _draw_lines(axes: Axes, findings: Findings, k: int, rows: Indices, steps: Indices, shades: ScalarMappable) -> None:
    # A single feature is drawn as a short level line.
    x, columns = (steps, steps) if len(steps) > 1 else (steps + np.array([-0.2, 0.2]), steps.repeat(2))
    lines = [np.column_stack([x, profile[columns]]) for profile in findings.profiles[rows]]
    axes.add_collection(LineCollection(lines, colors=shades.to_rgba(findings.row_memberships[rows]), linewidths=0.6))
    for colour, width in (("white", 3), ("#D55E00", 1.7)):
        axes.plot(x, findings.profile_centres[k, columns], color=colour, linewidth=width)


def _data(findings: Findings, rows: Indices) -> pd.DataFrame:
    shown = findings.shown_clusters
    about = {
        "id": ["centre"] * len(shown) + [findings.row_ids[row] if findings.row_ids else "" for row in rows],
        "cluster": [findings.clusters[k]["name"] for k in (*shown, *findings.row_clusters[rows])],
        "membership": [np.nan] * len(shown) + findings.row_memberships[rows].tolist(),
    }
    values = np.vstack([findings.profile_centres[shown], findings.profiles[rows]])
    return pd.concat([pd.DataFrame(about), pd.DataFrame(values, columns=findings.feature_names)], axis=1)
