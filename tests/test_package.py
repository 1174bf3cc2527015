import subprocess
import sys


def test_the_library_loads_neither_matplotlib_nor_snakemake():
    code = "import sys; from ssfcm import *; print({'matplotlib', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
