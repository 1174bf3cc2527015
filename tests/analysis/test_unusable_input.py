"""Tables that would give a wrong answer in silence, or none for a long time."""

import errno

import numpy as np
import pytest

from ssfcm.persistence.files import written_whole
from ssfcm.persistence.own_files import OwnFiles
from ssfcm.utils.errors import InputError
from tests.analysis.cohort import Analysis, as_table, blobs, named


def test_a_column_that_is_no_measurement_is_set_aside(tmp_path):
    X, truth = blobs(80, 2, gap=1)
    table = as_table(X, os_months=10 + 50 * truth + np.arange(80) % 7, kind=named(truth, np.arange(80) < 30))
    analysis = Analysis(tmp_path, table, label_column="kind", folds=0)
    assert analysis.summary["n_features"] == X.shape[1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            as_table(blobs(1200, 2)[0], pair=np.arange(1200) // 2),
            {"label_column": "pair"},
            "limit of 500.*--group-column",
        ),
        (as_table(blobs(30, 2)[0], mouse="m1"), {"group_column": "mouse"}, "all rows are in one group, 'm1'"),
        (as_table(np.where(np.eye(30, 4), np.nan, 2.5)), {"clusters": 2}, "one value in all rows"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_one_clear_refusal(tmp_path, table, options, message):
    with pytest.raises(InputError, match=message):
        Analysis(tmp_path, table, **options)


def test_a_failed_write_names_its_file(tmp_path):
    with (
        pytest.raises(OSError, match="out/memberships.csv"),
        OwnFiles(tmp_path / "out", "result").staged() as stage,
        written_whole(stage / "memberships.csv"),
    ):
        raise OSError(errno.EFBIG, "File too large")


@pytest.mark.parametrize(("in_table", "in_sets"), [("{}.0", "{}"), ("ENSG000{}.12", "ENSG000{}"), ("NM_{}", "NM_{}.2")])
def test_gene_ids_match_without_their_version_and_a_row_counts_once(tmp_path, in_table, in_sets):
    X, truth = blobs(100, 4)
    genes = [";".join(f"H4C{k}" for k in range(14)), *(in_table.format(5000 + 3 * row) for row in range(1, 100))]
    sets = {"HISTONES": genes[0].split(";"), "SECOND": [in_sets.format(5000 + 3 * row) for row in range(1, 60, 4)]}
    (tmp_path / "sets.gmt").write_text("".join("\t".join([name, "", *own]) + "\n" for name, own in sets.items()))
    analysis = Analysis(
        tmp_path, as_table(X, gene=genes), annotation_columns="gene", clusters=4, gene_sets=tmp_path / "sets.gmt"
    )
    found = analysis["enrichment"]
    assert found["gene_set"].tolist() == ["SECOND"]
    assert (found["set_size"][0], found["p_adjusted"][0] < 1e-6) == (15, True)
