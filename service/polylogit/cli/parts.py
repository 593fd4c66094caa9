"""Commands that read a file of parts."""

import sys
from typing import Annotated

from typer import Context, Option, Typer

from polylogit.cli import options as o
from polylogit.cli import terminal, views
from polylogit.errors import InvalidInput
from polylogit.tables.readers.formats import FORMATS, SUFFIXES

commands = Typer()
Descent = Annotated[str | None, o.text("For --solver gradient_descent.", metavar="VALUE")]


@commands.command()
@o.also(o.of_files, o.of_labels, o.of_rates, o.of_writes, o.of_versions, o.of_backend)
def train(
    context: Context,
    files: o.Files,
    name: Annotated[str, o.text("Training under an existing name adds a version.")],
    verdicts: o.Verdicts = None,
    features: Annotated[
        list[str] | None, o.text("Use only these; repeat for more.", metavar="COLUMN")
    ] = None,
    ignore: Annotated[list[str] | None, o.text("Leave this out; repeat for more.", metavar="COLUMN")] = None,
    keep: Annotated[list[str] | None, o.text("Use this although it is in doubt.", metavar="COLUMN")] = None,
    categorical: Annotated[list[str] | None, o.text("Treat this as a category.", metavar="COLUMN")] = None,
    optional: Annotated[list[str] | None, o.text("A good part may lack this.", metavar="COLUMN")] = None,
    basis: Annotated[str | None, o.text("auto, polynomial or piecewise.  [default: auto]")] = None,
    select: Annotated[str | None, o.count("Use at most this many features, the best ones.")] = None,
    degree: Annotated[str | None, o.text("1 to 12.  [default: auto]", metavar="N")] = None,
    lambda_: Annotated[str | None, o.text("0 or more.  [default: auto]", "--lambda", metavar="VALUE")] = None,
    terms: Annotated[
        str | None, o.text('In place of a degree: [{"x1": 1}, {"x1": 2}].', metavar="JSON")
    ] = None,
    policy: Annotated[str | None, o.text('Such as {"threshold": 0.9}.', metavar="JSON")] = None,
    scaling: Annotated[str | None, o.text("standard or none.  [default: standard]")] = None,
    solver: Annotated[str | None, o.text("auto, tnc or gradient_descent.  [default: auto]")] = None,
    learning_rate: Descent = None,
    iterations: Descent = None,
    initial_weights: Descent = None,
    initial_intercept: Descent = None,
    validate_: Annotated[
        bool | None, Option("--validate/--no-validate", help="Validate on held-out parts.")
    ] = None,
    scheduler: Annotated[str | None, o.text("Train on this Dask cluster.", metavar="ADDRESS")] = None,
    max_features: o.MaxFeatures = None,
    max_terms: o.MaxTerms = None,
    as_json: o.AsJson = False,
) -> None:
    """Learn from past parts with their verdicts, and store a new version."""
    from polylogit.cli.local import Local
    from polylogit.schemas.options import TrainOptions

    backend, options = o.backend(context), o.given(context, TrainOptions) | o.write_of(context)
    if isinstance(backend, Local):
        options["scheduler"] = scheduler
    elif scheduler:
        raise InvalidInput("A scheduler works on the models folder; leave out --url.")
    with terminal.progress_bar("Training") as progress:
        # Following the job, watched or not, lets an interrupt cancel it.
        card = backend.train(files, verdicts=verdicts, progress=progress, **options)
    views.show(card, views.written, as_json)


@commands.command()
@o.also(o.of_files, o.of_backend)
def predict(
    context: Context,
    model: o.ModelId,
    files: o.Files,
    output: o.Output = None,
    explain: Annotated[
        bool, Option("--explain", help="Add bounds, and each feature's contribution.")
    ] = False,
    no_record: Annotated[
        bool, Option("--no-record", help="Keep a trial out of the record and the monitor.")
    ] = False,
    id: o.Id = None,
    lot: o.ForAll = None,
    wafer: o.ForAll = None,
    site: o.ForAll = None,
    as_json: o.AsJson = False,
) -> None:
    """Decide files of parts: their columns come back as CSV, with the decisions beside them."""
    from polylogit.schemas.options import PredictOptions
    from polylogit.tables.shapes.files import files_in

    if (
        output is not None
        and output.exists()
        and any(file.path and output.samefile(file.path) for file in files_in(files))
    ):
        raise InvalidInput("-o names a file that is being decided; give another name.")
    if output is not None and output.suffix.lower() in {*SUFFIXES} - {*FORMATS["delimited"].suffixes}:
        raise InvalidInput("The decided file is CSV; give -o a name that ends in .csv.")
    with terminal.progress_bar("Deciding"):
        decided = o.backend(context).decide(
            scores=files, csv=not as_json, record=not no_record, **o.given(context, PredictOptions)
        )
    terminal.write(decided.content, output)
    terminal.warn(decided.warnings)
    if output and decided.decisions:
        counts = ", ".join(f"{parts:,} {decision}" for decision, parts in decided.decisions.items())
        terminal.say(f"Wrote {output}: {counts}.", sys.stderr)


@commands.command()
@o.also(o.of_files, o.of_labels, o.of_rates, o.of_backend)
def evaluate(
    context: Context, model: o.ModelId, files: o.Files, verdicts: o.Verdicts = None, as_json: o.AsJson = False
) -> None:
    """Measure escapes and overkill on labelled parts, such as a fresh lot."""
    from polylogit.schemas.options import LabelOptions

    with terminal.progress_bar("Evaluating"):
        result = o.backend(context).evaluate(
            model, files, verdicts=verdicts, **o.given(context, LabelOptions)
        )
    views.show(result, views.evaluation, as_json)
