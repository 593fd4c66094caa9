"""Commands about the running service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Context, Option, Typer

from polylogit.cli import options as o
from polylogit.cli import terminal, views
from polylogit.errors import InvalidInput

if TYPE_CHECKING:
    from polylogit.settings import Settings

commands = Typer()
PORT = 8000


def _port(given: str | int) -> int:
    """Kubernetes sets POLYLOGIT_PORT to the address of any Service named polylogit, which is no setting."""
    if "://" in str(given):
        return PORT
    if not (str(given).strip().isdecimal() and 0 < int(given) < 2**16):
        raise BadParameter("It must be a number from 1 to 65535.")
    return int(given)


@commands.command()
def serve(
    context: Context,
    host: Annotated[
        str, Option(envvar="POLYLOGIT_HOST", help="Beyond loopback, a key is needed.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(envvar="POLYLOGIT_PORT", parser=_port, metavar="N")] = PORT,
    workers: Annotated[int, Option(envvar="POLYLOGIT_WORKERS", min=1, help="Serving processes.")] = 1,
    demo: Annotated[
        bool, Option("--demo", help='If there are no models, train "demo" on generated chips.')
    ] = False,
    tls_cert: Annotated[
        Path | None,
        Option(envvar="POLYLOGIT_TLS_CERT", exists=True, help="Serve HTTPS with this PEM certificate."),
    ] = None,
    tls_key: Annotated[
        Path | None, Option(envvar="POLYLOGIT_TLS_KEY", exists=True, help="The certificate's private key.")
    ] = None,
    models_dir: o.ModelsDir = None,
    api_key: o.ApiKey = None,
    predict_key: Annotated[str | None, o.text("A second key, which only predicts and reads cards.")] = None,
    database_url: Annotated[
        str | None,
        o.text("PostgreSQL, for the record. Better given as POLYLOGIT_DATABASE_URL.", metavar="URL"),
    ] = None,
    record: Annotated[
        bool | None,
        Option(
            "--record/--no-record",
            help="--no-record turns the record and the monitor off.",
            show_default=False,
        ),
    ] = None,
    keep_days: Annotated[float | None, o.count("Drop recorded parts after this many days.")] = None,
    max_json_bytes: Annotated[int | None, o.count("The largest JSON body.")] = None,
    max_predict_bytes: Annotated[int | None, o.count("The largest JSON body to predict.")] = None,
    max_upload_bytes: Annotated[int | None, o.count("The largest file, also when unpacked.")] = None,
    max_features: o.MaxFeatures = None,
    max_terms: o.MaxTerms = None,
    max_waiting_jobs: Annotated[int | None, o.count("The most trainings that may wait.")] = None,
    job_slots: Annotated[int | None, o.count("Trainings at a time, for each worker.")] = None,
    cached_models: Annotated[int | None, o.count("Models that each worker keeps ready.")] = None,
) -> None:
    """Run the service. docs/operations.md gives the limits' defaults."""
    from polylogit.api import server
    from polylogit.store.key import note_key_source

    if tls_key and not tls_cert:
        raise InvalidInput("--tls-key needs --tls-cert.")
    given = o.settings_of(context)
    settings = server.with_key_if_needed(given, host)
    server.check_address(host, port, tls_cert, tls_key)
    if settings.database_url:
        _take_up_postgresql(settings)
    note_key_source(given)
    has_demo = demo and _with_demo(settings)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = f"{'https' if tls_cert else 'http'}://{shown}:{port}"
    print(f"polylogit serves {settings.models_dir} at {address} (the API reference is at /docs).", flush=True)
    if settings.api_key and not given.api_key:
        print("Requests need the key that `polylogit key` prints.", flush=True)
    if has_demo:
        key = ' -H "Authorization: Bearer $KEY"' if settings.api_key else ""
        body = """-H 'Content-Type: application/json' -d '{"model": "demo", "scores": [0.25, 0.5]}'"""
        print(f"Try:\n  curl {address}/predict{key} {body}", flush=True)
    server.run(settings, host, port, workers, tls_cert, tls_key)


def _take_up_postgresql(settings: "Settings") -> None:
    """An address that can never work stops the start. A database that is down does not."""
    from polylogit.record.database import database_of
    from polylogit.record.machine import note_moved

    database_of(settings)
    note_moved(settings)


def _with_demo(settings: "Settings") -> bool:
    """Whether there is a demo model, after training one if the store is empty."""
    from polylogit.cli.local import Local

    local = Local(settings)
    if not local.models().total:
        from polylogit.operations.demo import add_demo

        add_demo(local.store)
    return any(entry.name == "demo" for entry in local.models().models)


@commands.command()
def key(context: Context, models_dir: o.ModelsDir = None) -> None:
    """Print the API key: the one that is set, or else the one that the service makes for itself."""
    from polylogit.store.key import key_in_use

    print(key_in_use(o.settings_of(context)))


@commands.command()
def jobs(
    context: Context,
    limit: o.Limit = 20,
    offset: o.Offset = 0,
    url: o.Url = None,
    api_key: o.ApiKey = None,
    as_json: o.AsJson = False,
) -> None:
    """List a service's trainings, newest first."""
    views.show(o.client(context).jobs(limit, offset), views.jobs, as_json)


@commands.command()
def cancel(
    context: Context,
    job: Annotated[str, Argument(help="The job's id.")],
    url: o.Url = None,
    api_key: o.ApiKey = None,
    as_json: o.AsJson = False,
) -> None:
    """Cancel a training on a service."""
    views.show(
        o.client(context).cancel(job), lambda job: terminal.say(f"Job {job.id} is {job.state}."), as_json
    )
