"""Writing to the terminal. Names from users' files stay text: no markup, no control codes."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from polylogit.disk import write_whole
from polylogit.errors import Conflict, InvalidInput, PolylogitError, Question, Unauthorized


def harmless(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", str(text))


def say(text: str = "", file: TextIO | None = None) -> None:
    print(harmless(text), file=file)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {harmless(warning)}", file=sys.stderr)


def complain(error: PolylogitError) -> None:
    detail = error.detail
    if isinstance(error, Unauthorized):  # The service's own remedy is an HTTP header.
        cause = detail.partition(";")[0]
        detail = f"{cause}; set POLYLOGIT_API_KEY to the service's key (`polylogit key` prints it there)."
    if isinstance(error, Conflict):
        detail = detail.replace(" with force.", " with --force.")
    print(f"Error: {harmless(detail)}", file=sys.stderr)
    for question in error.questions:
        print(f"  Answer with {harmless(_flag(question))}", file=sys.stderr)


def _flag(question: Question) -> str:
    if question.option.startswith("policy.") and question.choices:
        return (
            f"""--policy '{{"{question.option.removeprefix("policy.")}": "{question.choices[0].value}"}}'"""
        )
    flags = " or ".join(
        f"--{name.replace('_', '-')}" for name in (question.option, question.alternative) if name
    )
    choices = " | ".join(str(choice.value) for choice in question.choices[:12])
    return f"{flags} {choices}" + (" (repeat it for several)" if question.several else "")


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold") for name in head)
    grid = Table(*columns, box=None, pad_edge=False, show_header=any(head))
    for row in rows:
        grid.add_row(*("-" if cell is None else harmless(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    with console.capture() as drawn:
        console.print(grid)
    print(*map(str.rstrip, drawn.get().splitlines()), sep="\n", flush=True)


@contextmanager
def progress_bar(task: str) -> Iterator[Callable[[float], None]]:
    """A function to tell the fraction done. The bar shows only if a person is watching."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        shown = bar.add_task(task, total=None)
        yield lambda fraction: bar.update(shown, total=1, completed=fraction)


def write(content: bytes, path: Path | None, binary: bool = False) -> None:
    if path is not None:
        write_whole(path, content)
    elif binary and sys.stdout.isatty():
        raise InvalidInput("This is not text; name a file for it with -o.")
    else:
        sys.stdout.buffer.write(content if binary or content.endswith(b"\n") else content + b"\n")
