"""The `ssfcm` command."""

import atexit
import gc
import io
import sys
from typing import Any

import click

from ssfcm import __version__
from ssfcm.cli.analysis import check, cluster, predict
from ssfcm.cli.workflow import clean, init, run
from ssfcm.utils.errors import InputError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # an id that the terminal cannot show is no failure
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{where}.") from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Use fewer rows or features, or a larger machine.") from error


@click.group(
    cls=_Commands,
    commands=[cluster, check, predict, init, run, clean],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="ssfcm")
def main() -> None:
    """Fuzzy clustering in a metric learned from a few labels or pairs."""
    # The libraries' objects live to the end, so collecting while they load, or at exit, is time lost.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
