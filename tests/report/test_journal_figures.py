"""Every figure at a journal's column width."""

import re
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from ssfcm.config.figures import FigureStyle
from ssfcm.report import study_page
from ssfcm.report.analysis import page
from ssfcm.report.analysis.figures.tsne import neighbour_embedding
from ssfcm.report.common.style import drawing, save_figure, statement
from ssfcm.utils.errors import InputError
from tests.analysis.cohort import Analysis
from tests.analysis.test_interpretation import planted_table
from tests.workflow.project import ROOT


def text_faults(figure, monkeypatch):
    """The texts that are drawn beyond the edge of a figure, or over each other."""
    boxes, draw = [], Text.draw

    def recording(text, renderer):
        if text.get_visible() and text.get_text().strip():
            boxes.append((text.get_text(), text.get_window_extent(renderer).padded(-0.5)))
        draw(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", recording)
        FigureCanvasAgg(figure).draw()
    clipped = [text for text, box in boxes if not all(figure.bbox.contains(*corner) for corner in box.corners())]
    return clipped + [(first, second) for (first, a), (second, b) in combinations(boxes, 2) if a.overlaps(b)]


@pytest.fixture
def faults(monkeypatch):
    found = {}

    def checking(drawn, stem, style):
        image = save_figure(drawn, stem, style)
        found[stem.name] = text_faults(drawn.figure, monkeypatch)
        return image

    monkeypatch.setattr(page, "in_parallel", map)  # a fork would keep what it finds
    for module in (page, study_page):
        monkeypatch.setattr(module, "save_figure", checking)
    return found


def assert_fit_for_a_journal(folder, faults, width):
    assert len(faults) >= 5 and {name: texts for name, texts in faults.items() if texts} == {}
    for name in faults:
        svg = (folder / f"figures/{name}.svg").read_text()
        assert float(re.search(r'width="([\d.]+)pt"', svg)[1]) * 25.4 / 72 == pytest.approx(width, abs=0.01)
        assert "</text>" in svg
        assert len(pd.read_csv(folder / f"figures/{name}.csv")) > 0


@pytest.mark.parametrize("width", [89, 183])
def test_the_figures_of_an_analysis(tmp_path, faults, width):
    long_names = {"a": "luminal A, low proliferation", "b": "basal-like or triple negative", "c": "normal-like"}
    table = planted_table().replace({"label": long_names}).rename(columns=lambda name: name.replace("f", "ENSG000001"))
    table["dead"] = table.index % 2
    outcome = {"survival_time": "age", "survival_event": "dead", "annotation_columns": ["weight"]}
    found = Analysis(tmp_path, table, label_column="label", resamples=2, **outcome)
    found.result.write_report(tmp_path, FigureStyle(width_mm=width, formats=["svg", "pdf"], dpi=100))
    assert_fit_for_a_journal(tmp_path, faults, width)
    assert re.search(r">PC1 \(\d+%\)<", (tmp_path / "figures/map.svg").read_text())
    assert b"/FontFile2" in (tmp_path / "figures/map.pdf").read_bytes()  # TrueType, and not outlines


def test_the_lighter_font_of_a_pdf_keeps_rare_characters_and_bold_text_and_stays_out_of_svg(tmp_path):
    style = FigureStyle(formats=["pdf", "svg"])
    with drawing(style), warnings.catch_warnings(action="error", category=UserWarning):  # of a missing glyph
        drawn = statement("TGF-β in Köln")
        drawn.figure.text(0, 0, "bold", weight="bold")
        save_figure(drawn, tmp_path / "a", style)
    assert drawn.figure.texts[0].get_fontfamily()[0] == "DejaVu Sans Common"
    assert b"DejaVuSans-Bold" in (tmp_path / "a.pdf").read_bytes()
    assert "Common" not in (tmp_path / "a.svg").read_text()


def test_a_neighbour_map_keeps_neighbours_together():
    points = PCA(30).fit_transform(load_digits().data[:800])
    assert trustworthiness(points, neighbour_embedding(points)) > 0.97 > trustworthiness(points, points[:, :2])
    assert np.isfinite(neighbour_embedding(np.zeros((20, 30)))).all()


def test_the_figures_of_a_study(tmp_path, faults):
    style = FigureStyle(width_mm=89, formats=["svg"], dpi=100)
    study_page.write_study_report(
        ROOT / "tests/compatibility/0.1/results/trial/findings.npz", ROOT / "data/published", tmp_path, style
    )
    assert_fit_for_a_journal(tmp_path, faults, 89)


def test_millimetres_under_size_are_sent_to_the_right_key():
    with pytest.raises(InputError, match="width_mm: 89"):
        FigureStyle.parse({"size": 89})
