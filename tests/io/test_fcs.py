"""FCS files, alone and in a folder."""

import flowio
import numpy as np
import pytest

from ssfcm.config.table import TableSettings
from ssfcm.io.table import read_new_table, read_user_table
from ssfcm.utils.errors import InputError
from tests.io.samples import read as read_text
from tests.io.samples import save

PANEL = {"Time": "", "FSC-A": "", "FITC-A": "CD3", "PE-A": "CD19", "APC-A": "CD4", "APC-H": "CD4", "BV605-A": ""}
TRUE = np.random.default_rng(0).gamma(1, 2000, (30, len(PANEL)))
MARKERS = np.arcsinh(TRUE[:, 2:5] / 150)


def write(path, values=TRUE, panel=PANEL, **text):
    with open(path, "wb") as file:
        flowio.create_fcs(file, values.ravel().tolist(), list(panel), list(panel.values()), text)
    return path


def read(path, **options):
    return read_user_table(TableSettings.parse({"table": path, **options}))


def test_markers_are_compensated_and_transformed(tmp_path):
    observed = TRUE.copy()
    observed[:, [3, 2]] = TRUE[:, [3, 2]] @ [[1, 0.3], [0.05, 1]]
    table = read(write(tmp_path / "a.fcs", observed, spillover="2,PE-A,FITC-A,1,0.3,0.05,1"))
    assert (table.feature_names, table.X.dtype, table.groups) == (["CD3", "CD19", "CD4"], np.float32, None)
    np.testing.assert_allclose(table.X, MARKERS, atol=1e-4)
    assert all(name in table.notes[1] for name in ("Time", "FSC-A", "APC-H", "BV605-A"))


def test_instrument_channels_can_be_asked_for(tmp_path):
    table = read(write(tmp_path / "a.fcs"), columns="FSC-A,CD3", where="Time>1000", cofactor=500)
    np.testing.assert_allclose(table.X, np.arcsinh(TRUE[TRUE[:, 0] > 1000, 1:3] / 500), atol=1e-5)


def test_mass_cytometry_has_its_own_cofactor_and_loses_its_metal_tags(tmp_path):
    panel = {"Event_length": "", "Ir191Di": "191Ir_DNA1", "Nd142Di": "142Nd_CD19", "Sm147Di": "Cd20", "Er170Di": "CD3"}
    table = read(write(tmp_path / "a.fcs", TRUE[:, :5], panel))
    assert table.feature_names == ["CD19", "Cd20", "CD3"]
    np.testing.assert_allclose(table.X, np.arcsinh(TRUE[:, 2:5] / 5), atol=1e-5)


@pytest.mark.parametrize("ending", [".fcs", ""])
def test_a_folder_is_one_table_whose_files_are_its_groups(tmp_path, ending):
    write(tmp_path / "s2.fcs")
    write(tmp_path / "s10.fcs", TRUE[:10, ::-1], dict(reversed(PANEL.items())))
    sheet = save(tmp_path, f"file,arm\ns10{ending},drug\ns2{ending},control\n")
    table = read(tmp_path, sample_sheet=sheet)
    assert table.groups == table.annotations["file"] == ["s2.fcs"] * 30 + ["s10.fcs"] * 10
    assert (table.annotations["arm"], table.ids[30]) == (["control"] * 30 + ["drug"] * 10, "s10:1")
    np.testing.assert_allclose(table.X, np.vstack([MARKERS, MARKERS[:10]]), atol=1e-5)
    with pytest.raises(InputError, match="no line for s10.fcs"):
        read(tmp_path, sample_sheet=save(tmp_path, "file,arm\ns2.fcs,control\n"))


def test_differing_panels_are_refused_unless_shared_markers_are_chosen(tmp_path):
    write(tmp_path / "a.fcs")
    write(tmp_path / "b.fcs", panel=PANEL | {"PE-A": "CD8"})
    with pytest.raises(InputError, match=r"CD19 \(not in b.fcs\), CD8 \(not in a.fcs\).*--columns"):
        read(tmp_path)
    assert read(tmp_path, columns="CD3,CD4").X.shape == (60, 2)


@pytest.mark.parametrize("length", [20, 300, -40])
def test_a_file_that_is_cut_short_is_refused(tmp_path, length):
    path = write(tmp_path / "a.fcs")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="cut short"):
        read(path)


def test_a_cofactor_suits_any_table_and_holds_for_new_ones(tmp_path):
    first = read_text(tmp_path, "id,CD3,CD4\na,-5.5,20\nb,300,1.5\n", cofactor=7)
    np.testing.assert_allclose(first.X, np.arcsinh(np.array([[-5.5, 20], [300, 1.5]]) / 7))
    new = read_new_table(TableSettings(table=write(tmp_path / "a.fcs")), first.sources, first.encoding)
    np.testing.assert_allclose(new.X, np.arcsinh(TRUE[:, [2, 4]] / 7), atol=1e-5)
