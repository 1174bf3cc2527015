"""`ssfcm init`, `run` and `clean`: the packaged workflow, in the current folder."""

import argparse
import os
import shutil
import sys
from itertools import groupby
from pathlib import Path

import click

from ssfcm.utils.errors import InputError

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
@click.option("--progress/--no-progress", default=True, help="Show one progress bar, or Snakemake's own output.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(progress: bool, arguments: tuple[str, ...]) -> None:
    """Run the workflow on this folder's config.yaml.

    ARGUMENTS go to Snakemake: the names of studies and analyses (by default quickstart), `all`, `figures`, and options
    such as --dry-run or --cores 1. `--profile slurm` and `--profile cluster` choose the packaged cluster profiles.
    """
    from ssfcm.config.root import read_yaml

    if os.name != "posix":
        raise InputError(
            "The workflow needs a POSIX system. Use WSL on Windows; `ssfcm cluster` and `predict` work without it."
        )
    known = _known_options(arguments)
    for path in known.configfile:
        if path.is_file() and path.suffix != ".json":
            read_yaml(path)  # Snakemake would drop a repeated key in silence
    command = ["-m", "snakemake"]
    if progress and not known.own_output:
        command += ["--logger", "ssfcm"]
    if known.snakefile:  # the user's own, which includes ours
        command += ["--workflow-profile", str(workflow_root() / "profiles/default")]
    command += ["--snakefile", known.snakefile or str(workflow_root() / "Snakefile")]
    if not (known.cores or os.environ.get("SNAKEMAKE_PROFILE")):
        command += ["--cores", "all"]
    os.execv(sys.executable, [sys.executable, *command, *_with_packaged_profiles(arguments)])


def _known_options(arguments: tuple[str, ...]) -> argparse.Namespace:
    """Those of Snakemake's options that change what we do before it starts."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    parser.add_argument("--snakefile", "-s")
    parser.add_argument("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e", nargs="?", const=True)
    flags = "--dry-run --dryrun -n --summary -S --detailed-summary -D --list --list-rules -l --version --unlock"
    flags += " --verbose --debug-dag --printshellcmds -p"
    parser.add_argument(*flags.split(), dest="own_output", action="store_true")
    with_values = "--lint --dag --rulegraph --filegraph --logger --quiet -q --report"
    parser.add_argument(*with_values.split(), dest="own_output", nargs="?", const=True)
    parser.add_argument("-k", "-f", "-F", "-t", action="store_true")  # so that -nF and the like parse
    return parser.parse_known_args(arguments)[0]


@click.command()
@click.option("--dry-run", "-n", is_flag=True, help="Show what would go, and remove nothing.")
@click.option(
    "--configfile",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The config whose studies to keep, in place of config.yaml.",
)
def clean(dry_run: bool, configfile: Path | None) -> None:
    """Remove the cached files that no study or analysis needs.

    Results, logs and downloads stay, and so do the fits of the built-in studies.
    """
    from ssfcm.benchmark.plan import Plan
    from ssfcm.benchmark.tasks import CACHE
    from ssfcm.cli.lock import hold_folder
    from ssfcm.config.root import read_yaml

    if not dry_run:
        hold_folder(Path.cwd())
    configfile = configfile or Path("config.yaml")
    files = Plan(read_yaml(configfile) if configfile.exists() else {}).unneeded_files()
    if not files:
        click.echo("The cache holds nothing that the config does not need.")
        return
    sizes = {path: path.lstat().st_size for path in files}
    for folder, paths in groupby(files, key=lambda path: Path(*path.parts[:4])):
        click.echo(f"  {folder}: {_amount([sizes[path] for path in paths])}")
    if not dry_run:
        for path in files:
            path.unlink()
        for folder in sorted(Path(CACHE).rglob("*"), reverse=True):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    click.echo(f"{'Would remove' if dry_run else 'Removed'} {_amount(list(sizes.values()))}.")


def _amount(sizes: list[int]) -> str:
    return f"{len(sizes):,} file{'s' * (len(sizes) != 1)} ({sum(sizes) / 1e6:,.2f} MB)"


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
