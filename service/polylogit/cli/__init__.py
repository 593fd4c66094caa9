"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
import sys
from io import TextIOWrapper

import typer

from polylogit.cli import models, monitor, parts, record, service
from polylogit.cli.terminal import complain
from polylogit.errors import PolylogitError

app = typer.Typer(
    help="Learn accept/reject decisions from test scores. Commands work on the models folder, or with --url "
    "on a running service.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (parts, models, record, monitor, service):
    app.add_typer(module.commands)


def main() -> None:
    # Our own threads share the work out; BLAS's would compete with them, and with other workers.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    gc.set_threshold(1_000_000)  # Imports make little garbage, and one collection is a tenth of the start.
    for stream in (sys.stdout, sys.stderr):  # Redirected on Windows, they get a code page that lacks Ω.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(windows_expand_args=False)  # It would take a column's name or a key for a pattern or a variable.
    except PolylogitError as error:
        complain(error)
        sys.exit(1)
    except OSError as error:
        complain(PolylogitError(f"{error.filename or 'A file'} cannot be used: {error.strerror}."))
        sys.exit(1)
    finally:
        gc.freeze()  # and the exit
