"""The tutorial notebook runs as it is."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_the_notebook_goes_from_markers_through_a_check_to_scanpys_plot(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "docs/cells.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    def shown(code, kind):
        (cell,) = (cell for cell in notebook.cells if cell.cell_type == "code" and code in cell.source)
        return "".join(output.get("data", output).get(kind, "") for output in cell.outputs)

    assert "Assigned:" in shown("first = ", "text/html") and "<img" in shown("first = ", "text/html")
    assert "since the previous result" in shown("second = ", "text/html") and shown("sc.pl.umap", "image/png")
    assert "Measured error" in shown("second = ", "text/html") and shown('figure("dots")', "image/png")
    n_assigned, right = map(int, re.match(r"(\d+) unlabelled .* (\d+)%", shown("print(", "text")).groups())
    assert n_assigned > 150 and right >= 80
