"""Output that replaces an earlier run's only once it is complete, and never replaces an input."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ssfcm.errors import InputError


def check_inputs_are_safe(outputs: Iterable[Path], inputs: Iterable[str]) -> None:
    present = [path for path in inputs if Path(path).exists()]
    for output in outputs:
        if output.is_dir():
            raise InputError(f"{output} is a folder, where a file is to be written. Move it, or choose another --out.")
        if output.exists() and any(map(output.samefile, present)):
            raise InputError(f"Writing {output} would replace one of the input files. Choose another --out.")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` when the block ends without an error."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            stage = Path(name)
            yield stage
            moves = {path: folder / path.relative_to(stage) for path in sorted(stage.rglob("*")) if path.is_file()}
            for destination in moves.values():
                destination.parent.mkdir(exist_ok=True)
            for path, destination in moves.items():
                path.replace(destination)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
