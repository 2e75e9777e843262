"""`honam serve` and `honam demo`."""

import json
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

import honam
from honam.kernels.devices import Device
from honam_cli.output import headline, say
from honam_cli.train import run_job

Port = Annotated[int, Option(min=0, max=65535)]


def serve(
    host: Annotated[str, Option(help="Any address but loopback needs a key to exist.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, Option(min=1, help="Processes.")] = 1,
    device: Annotated[Device | None, Option(help="HONAM_DEVICE, or else auto, by default.")] = None,
) -> None:
    """Serve every model in the registry over HTTP."""
    from honam_service.server import serve as run

    run(host, port, workers, device)


def demo(port: Port = 8000, serving: Annotated[bool, Option("--serve/--no-serve")] = True) -> None:
    """Train two small models, unless the registry has them, and serve them."""
    from honam_service.routes.scoring import EXAMPLE_REQUEST
    from honam_training.demo import demo_jobs

    with honam.Registry() as registry, TemporaryDirectory() as folder:
        for job in demo_jobs(Path(folder)):
            existing = registry.models(job.name).items
            version = existing[0] if existing else run_job(job, registry)
            say(f"{version.id}  {headline(version.metrics)}  ({version.reason})")
        key = ' -H "Authorization: Bearer $HONAM_API_KEY"' if registry.keys.list() else ""
    say(f"\nThe console is at http://127.0.0.1:{port}/, and the API reference at /docs. Ask for a decision with:\n")
    print(f"curl http://127.0.0.1:{port}/predict{key} -d {shlex.quote(json.dumps(EXAMPLE_REQUEST))}\n", flush=True)
    if serving:
        serve(port=port)
