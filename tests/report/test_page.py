"""What the page of an analysis holds and says."""

import numpy as np
import pandas as pd
import pytest

from ssfcm import analyse
from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis import first_screen
from ssfcm.report.analysis.page_data import page_data
from tests.analysis.cohort import as_table, blobs, named
from tests.report.test_figures import drawn

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
QUICK = {"label_column": "label", "folds": 0, "resamples": 0}


def labelled(n):
    X, truth = blobs(n, 3)
    return as_table(X, label=named(truth, np.arange(n) < 30))


def test_each_drawn_row_has_its_values_even_outside_the_sample():
    table = labelled(12_000)
    result = analyse(table, method="ssfcm", scale="none", **QUICK)
    check = page_data(result, drawn(result, "map").data)["check"]
    assert set(check["ids"]) - set(result.details["sample"].id)
    np.testing.assert_allclose(check["values"], table.set_index("id").loc[check["ids"], check["features"]], rtol=1e-3)


def test_the_first_screen_leaves_room_for_the_answer_and_says_what_changed():
    table = labelled(90)
    second = analyse(table, previous=analyse(table, **QUICK), **QUICK)
    changed, checked = first_screen.support(second)
    assert "0 of 90" in changed and "not yet measured" in checked


def test_nothing_is_said_of_refits_that_were_not_made(tmp_path):
    analyse(labelled(60), **QUICK).write_report(tmp_path, FigureStyle(formats=["png"], dpi=30))
    page = (tmp_path / "report.html").read_text().partition("<script")[0]
    assert "stability" not in page.lower() and "its core" not in page


def test_profiles_keep_their_peaks_and_break_between_replicates():
    X, truth = blobs(600, 3, d=8)
    X[0, 0] = 30
    names = [f"M{replicate}F{fraction}" for replicate in (1, 2) for fraction in (1, 4, 7, 11)]
    table = pd.DataFrame(X, columns=names).assign(label=named(truth, np.arange(600) < 30))
    axes = drawn(analyse(table, method="ssfcm", scale="none", **QUICK), "profiles").figure.axes[0]
    assert {tuple(line.get_xdata()) for line in axes.lines} == {(0, 1, 2, 3), (4, 5, 6, 7)}
    assert axes.get_ylim()[1] > 30
