"""Output that replaces only our own, unchanged files, and only once it is complete."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ssfcm.persistence.files import write_text
from ssfcm.utils.errors import InputError, listing

FORMAT_VERSION = 1


@dataclass(frozen=True)
class OwnFiles:
    """The files that one kind of output wrote into a folder, known by their checksums. Names are relative to it."""

    folder: Path
    kind: str  # such as "result" or "study"; for an output that is a single file, its name
    marks: tuple[str, ...] = ()  # files that tell this kind of folder from a release that recorded no checksums

    @property
    def checksum_file(self) -> Path:
        return self.folder / f".ssfcm-{self.kind}.json"

    @property
    def predates_checksums(self) -> bool:
        is_marked = bool(self.marks) and all((self.folder / name).is_file() for name in self.marks)
        return is_marked and not self.checksum_file.exists()

    def recorded(self) -> dict[str, str]:
        try:
            checksums = dict(json.loads(self.checksum_file.read_text(encoding="utf-8"))["sha256"])
        except (OSError, KeyError, TypeError, ValueError):  # then nothing is known to be ours
            return {}
        return {name: value for name, value in checksums.items() if ".." not in name and not Path(name).anchor}

    def record(self, names: Iterable[str]) -> None:
        """Note that we wrote these files as they are now."""
        self._write_record(names, self.folder)

    def _write_record(self, names: Iterable[str], place: Path) -> None:
        """`place` holds these files, and gets the record."""
        checksums = {name: value for name, value in self.recorded().items() if (self.folder / name).exists()}
        checksums |= {name: _checksum(place / name) for name in names}
        content = {"format_version": FORMAT_VERSION, "sha256": checksums}
        write_text(place / self.checksum_file.name, json.dumps(content, indent=1, sort_keys=True) + "\n")

    def foreign(self, names: Iterable[str]) -> list[str]:
        """Those of these files that exist, and that we did not write as they are now."""
        recorded = self.recorded()
        present = [name for name in names if (self.folder / name).is_file()]
        return [name for name in present if name not in recorded or recorded[name] != _checksum(self.folder / name)]

    def check(self, names: Iterable[str], inputs: Iterable[str] = (), force: bool = False) -> None:
        """Before any work, refuse to replace an input or, without `force`, a file that is not ours."""
        names, sources = list(names), [path for path in inputs if Path(path).exists()]
        for path in (self.folder / name for name in names):
            if path.is_dir():
                raise InputError(f"{path} is a folder, where a file is to be written. Move it, or write elsewhere.")
            if path.exists() and any(map(path.samefile, sources)):
                raise InputError(f"Writing {path} would replace one of the input files. Write elsewhere.")
        if not (force or self.predates_checksums) and (foreign := self.foreign(names)):
            raise InputError(
                f"{listing(self.folder / name for name in foreign)} would be replaced, but ssfcm did not write that, "
                "or it has been changed since. Move it, write elsewhere, or give --force."
            )

    def keep(self, names: Iterable[str]) -> list[Path]:
        """Move those of these files that are not ours into a new folder `kept/N`. Returns their new paths."""
        keep = next(path for n in count(1) if not (path := self.folder / "kept" / str(n)).exists())
        return [_moved(self.folder / name, keep / name) for name in self.foreign(names)]

    @contextmanager
    def staged(self, kept: list[Path] | None = None, inputs: Iterable[str] = ()) -> Iterator[Path]:
        """Yield an empty folder, whose files replace all of ours if the block ends without an error.

        Any other file that is in their way is moved by `keep`, and its new path is added to `kept`.
        """
        is_new, stage = not self.folder.exists(), self.folder / ".partial-stage"
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with _sole_writer(self.folder), _scratch(stage):
                yield stage
                names = [path.relative_to(stage).as_posix() for path in sorted(stage.rglob("*")) if path.is_file()]
                outdated = self.recorded().keys() - set(names)
                spared = {Path(path).resolve() for path in inputs}
                for name in outdated.difference(self.foreign(outdated)):
                    if (self.folder / name).resolve() not in spared:
                        (self.folder / name).unlink(missing_ok=True)
                self._write_record(names, stage)  # first, or a full disk would leave our files unknown to us
                ([] if kept is None else kept).extend(self.keep(names))
                for name in (*names, self.checksum_file.name):
                    _moved(stage / name, self.folder / name)
        except OSError as error:
            if error.filename:  # the stage is gone by the time that the message is read
                error.filename = re.sub(r"\.partial-[^/\\]+[/\\]", "", str(error.filename))
            raise
        finally:
            if is_new and not any(self.folder.iterdir()):
                self.folder.rmdir()


def own_file(path: str | Path) -> OwnFiles:
    """For an output that is a single file."""
    return OwnFiles(Path(path).parent, Path(path).name)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _moved(source: Path, destination: Path) -> Path:
    destination.parent.mkdir(parents=True, exist_ok=True)
    return source.replace(destination)


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".running")
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


@contextmanager
def _scratch(path: Path) -> Iterator[None]:
    """Unlike tempfile's folders, it has its parent's rights, which files on Windows keep when they are moved."""
    shutil.rmtree(path, ignore_errors=True)  # of a run that was killed
    path.mkdir()
    try:
        yield
    finally:
        shutil.rmtree(path, ignore_errors=True)
