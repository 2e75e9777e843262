"""`honam serve` and `honam demo`."""

import json
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

import honam
from honam import saved_keys
from honam.kernels.devices import Device
from honam_cli.output import headline, say
from honam_cli.train import run_job

Port = Annotated[int, Option(min=0, max=65535)]


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, Option(min=1, help="Processes.")] = 1,
    device: Annotated[Device | None, Option(help="HONAM_DEVICE, or else auto, by default.")] = None,
    is_open: Annotated[bool, Option("--open", help="Let anyone on this machine do anything, with no key.")] = False,
) -> None:
    """Serve every model in the registry over HTTP. The first start makes a key, and saves it for you alone."""
    from honam_service.server import serve as run

    run(host, port, workers, device, is_open=is_open)


def demo(
    port: Port = 8000,
    serving: Annotated[bool, Option("--serve/--no-serve")] = True,
    simulate: Annotated[
        bool,
        Option("--simulate", help="Also give credit a simulated year, with variants, a shadow and alerts."),
    ] = False,
) -> None:
    """Train two small models, unless the registry has them, and serve them."""
    from honam.api.decisions import EXAMPLE_REQUEST
    from honam_training.demo import demo_jobs
    from honam_training.demo_year import simulate_year

    with honam.Registry() as registry, TemporaryDirectory() as folder:
        for job in demo_jobs(Path(folder)):
            existing = registry.models(job.name).items
            version = existing[0] if existing else run_job(job, registry)
            say(f"{version.id}  {headline(version.metrics)}  ({version.reason})")
        if simulate:
            say(simulate_year(registry))
        saved = saved_keys.key_file(registry.location)
        secret = (
            "$HONAM_API_KEY" if registry.keys.list() and not saved.exists() else f"$(cat {shlex.quote(str(saved))})"
        )
    key = f' -H "Authorization: Bearer {secret}"'
    say("\nThe API reference is at /docs. Ask for a decision with:\n")
    print(f"curl http://127.0.0.1:{port}/predict{key} -d {shlex.quote(json.dumps(EXAMPLE_REQUEST))}\n", flush=True)
    if serving:
        serve(port=port)
