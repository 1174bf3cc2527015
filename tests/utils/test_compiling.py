import os
import subprocess
import sys


def test_a_function_is_compiled_where_no_cache_can_be_written(tmp_path):
    # Files in the place of both cache folders stop even root from writing there.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "kernel.py").write_text(
        "from ssfcm.utils.compiling import compiled\n@compiled()\ndef twice(x):\n    return 2 * x\n"
        "print(twice(21), len(twice.signatures))"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment["HOME"] = str(tmp_path / "home")
    run = subprocess.run([sys.executable, "kernel.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout.split() == ["42", "1"], run.stderr
