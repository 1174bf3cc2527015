"""Finding and removing what the cache holds and no study or analysis needs."""

from pathlib import Path

from ssfcm.pipeline.cache import CACHE, Cache
from ssfcm.pipeline.plan import Plan


def unneeded_files(plan: Plan) -> list[Path]:
    """The built-in studies count as needed, so that a long run of one is never lost to a tidy-up."""
    cache, needed, analyses = Cache(CACHE), set(), set()
    for job in plan.jobs.by_name.values():
        needed |= {Path(job.output), *job.series_files(cache)}
        if job.step == "analyses":
            analyses.add(Path(job.output).parent)
    files = (path for path in sorted(cache.folder.rglob("*")) if not path.is_dir())
    return [path for path in files if path not in needed and path.parent not in analyses]


def remove(files: list[Path]) -> None:
    """Remove cached files, and the folders that this empties."""
    for path in files:
        path.unlink(missing_ok=True)
    folders = {folder for path in files for folder in path.parents if Path(CACHE) in folder.parents}
    for folder in sorted(folders, reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()
