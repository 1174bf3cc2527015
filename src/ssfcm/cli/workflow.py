"""`ssfcm init` and `ssfcm run`: the packaged workflow, in the current folder."""

import argparse
import os
import shutil
import sys
from pathlib import Path

import click

from ssfcm.errors import InputError

_PACKAGE = Path(__file__).parents[1]


def workflow_root() -> Path:
    """The folder of the Snakefile: inside the package when installed from a wheel, else the checkout."""
    return _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]


@click.command()
def init() -> None:
    """Write a config.yaml in this folder."""
    if Path("config.yaml").exists():
        raise InputError("This folder already has a config.yaml, which was left as it is. Edit it, or move it away.")
    shutil.copyfile(workflow_root() / "config.yaml", "config.yaml")
    click.echo("Wrote config.yaml. `ssfcm run` now runs the quickstart study.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the workflow on this folder's config.yaml.

    ARGUMENTS go to Snakemake: the names of studies and analyses (by default quickstart), `all`, `figures`, and options
    such as --dry-run or --cores 1. `--profile slurm` and `--profile cluster` choose the packaged cluster profiles.
    """
    from ssfcm.cli.lock import claim_folder

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", default=".")
    parser.add_argument("--unlock", action="store_true")
    parser.add_argument("--dry-run", "--dryrun", "-n", "--lint", "--summary", dest="only_looks", action="store_true")
    parser.add_argument("--dag", "--rulegraph", "--filegraph", dest="only_looks", nargs="?", const=True)
    parser.add_argument("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e", nargs="?", const=True)
    parser.add_argument("-p", "-k", "-f", "-F", "-q", "-t", action="store_true")  # so that -np and the like parse
    known = parser.parse_known_args(arguments)[0]
    if not known.only_looks:
        claim_folder(Path(known.directory), ended_elsewhere=known.unlock)
    cores = [] if known.cores or os.environ.get("SNAKEMAKE_PROFILE") else ["--cores", "all"]
    command = ["-m", "snakemake", "--snakefile", str(workflow_root() / "Snakefile"), *cores]
    # Snakemake takes this process's place, and with it the claim on the folder, which thus ends exactly when it does.
    os.execv(sys.executable, [sys.executable, *command, *_with_packaged_profiles(arguments)])


def _with_packaged_profiles(arguments: tuple[str, ...]) -> list[str]:
    """A profile's name becomes the packaged profile's path, unless the user has a profile of that name."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    own_folders = (Path(), Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "snakemake")
    for index, (flag, name) in enumerate(zip(words, words[1:], strict=False), start=1):
        packaged = workflow_root() / "workflow/profiles" / name
        if flag == "--profile" and _is_profile(packaged) and not any(_is_profile(own / name) for own in own_folders):
            words[index] = str(packaged)
    return words


def _is_profile(folder: Path) -> bool:
    return os.path.isdir(folder) and any(
        file.name.startswith(("config.", "profile.")) for file in folder.glob("*.yaml")
    )
