"""A card beside the CPU: the fused Triton kernel and eager torch, with and without copies; whole requests; training.

It needs no data. It prints the batch size from which the card wins, and the value for HONAM_GPU_MIN_TRAINING_ROWS.
"""

import argparse
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryDirectory

import torch

from benchmarks.markdown import print_table
from benchmarks.scale import simulate
from benchmarks.servers import serving
from benchmarks.timing import seconds_each
from honam import Client, HONAMRegressor, Model, Registry
from honam.kernels.devices import has_triton, resolve_device
from honam.kernels.torch_locate import TorchGrid
from honam.kinds.compact.fused_gpu import CompactTritonKernel
from honam.kinds.compact.gpu import CompactTorchKernel
from honam.kinds.compact.layout import build_kernel_tables
from honam.kinds.evaluation import Wanted
from honam.scoring.device_check import crossover

FEATURES, INTERACTIONS = 23, 20
SIZES, TRAINING_SIZES = (64, 1024, 16_384, 262_144, 1_048_576), (2_000, 20_000, 200_000)
REQUEST_SIZES = 10_000, 100_000


def finished(device: str, start: Callable[[], object]) -> None:
    start()
    torch.get_device_module(device).synchronize()


def scoring(model: Model, device: str, sizes: list[int]) -> None:
    function, encoder, cpu = model.function, model.scorer.encoder, model.scorer.kernel()
    own = list(function.tables.values())
    tables = build_kernel_tables(model.schema, function.baseline, own, [table.values for table in own])
    eager, grid = CompactTorchKernel(tables, FEATURES, device), TorchGrid(encoder.grid, torch.device(device))
    fused = CompactTritonKernel(tables, FEATURES, device) if has_triton(device) else None

    def eager_on_device(values: torch.Tensor, wanted: Wanted) -> None:
        positions = grid.locate(values)[0]
        eager._scores(positions)
        if wanted.listed:
            terms = eager._contributions(positions, positions.new_zeros(len(positions), dtype=torch.int64))[1]
            terms.abs().topk(wanted.listed)

    for title, wanted in (("Scores", Wanted()), ("Contributions", Wanted(min(10, cpu.interaction_count)))):
        table = []
        for size in sizes:
            values = encoder.read(simulate(size, FEATURES, 1)[0]).values
            on_device = torch.tensor(values, device=device)
            calls = {
                "CPU": partial(cpu.evaluate, encoder.grid, values, wanted),
                "Eager torch": partial(eager.evaluate, encoder.grid, values, wanted),
                "Eager, no copies": partial(finished, device, partial(eager_on_device, on_device, wanted)),
            }
            if fused:
                launch = partial(fused.launch, encoder.grid, fused.upload(values), wanted)
                calls["Triton"] = partial(fused.evaluate, encoder.grid, values, wanted)
                calls["Triton, no copies"] = partial(finished, device, launch)
            table.append([f"{size:,}", *(f"{size / taken / 1e6:.3g}" for taken in seconds_each(calls, 3).values())])
        print_table(f"{title}, million rows a second", ["Rows", *calls], table)
    kernel = fused or eager
    least = crossover(function, encoder.grid, cpu, kernel)
    print(f"\nWith {kernel.backend}, the card " + (f"wins from {least:,} rows." if least else "never won."))


def requests(model: Model, device: str, sizes: list[int]) -> None:
    """From the caller's frame to its frame of results, through a server on each device, by Arrow."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        database = f"sqlite:///{folder}/honam.db"
        with Registry(database) as registry:
            registry.register("simulated", model)
        # The card takes every batch, so that its own time shows even where the CPU would win.
        limits = {
            "HONAM_GPU_MIN_ROWS": "1",
            "HONAM_MAX_CONTRIBUTION_ROWS": "100000",
            "HONAM_MAX_LISTED_TERMS": "5000000",
        }
        environment = os.environ | limits | {"HONAM_DATABASE_URL": database, "HONAM_ACCESS_LOG": "false"}
        servers = {each: stack.enter_context(serving("--device", each, env=environment)) for each in {"cpu", device}}
        clients = {each: stack.enter_context(Client(str(servers[each].base_url))) for each in sorted(servers)}

        def ask(client: Client, rows: object, contributions: bool) -> None:
            client.predict("simulated", rows, contributions=contributions).to_frame()

        table = []
        for size in sizes:
            rows = simulate(size, FEATURES, 1)[0]
            calls = {
                f"{title}, {each}": partial(ask, client, rows, contributions)
                for title, contributions in (("Scores", False), ("Contributions", True))
                for each, client in clients.items()
            }
            table.append([f"{size:,}", *(f"{1e3 * taken:.1f}" for taken in seconds_each(calls, 3).values())])
        print_table("Arrow requests end to end, ms", ["Rows", *calls], table)


def training(sizes: list[int]) -> None:
    def seconds(rows: int, device: str) -> float:
        data, started = simulate(rows, FEATURES, 0), time.perf_counter()
        HONAMRegressor(device=device, random_state=0).fit(*data)
        return time.perf_counter() - started

    table, least = [], None
    for rows in sizes:
        on_cpu, on_card = seconds(rows, "cpu"), seconds(rows, "cuda")
        least = (least or rows) if on_card < on_cpu else None
        table.append([f"{rows:,}", f"{on_cpu:.1f}", f"{on_card:.1f}"])
    print_table("Training, seconds", ["Rows", "CPU", "CUDA"], table)
    print(f"\nHONAM_GPU_MIN_TRAINING_ROWS={least}" if least else "\nThe card never won: leave training on the CPU.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="cuda by default; cpu:0 runs the same scoring code without a GPU")
    parser.add_argument("--largest", type=int, default=SIZES[-1], help="the most rows to score or to train on")
    arguments = parser.parse_args()
    device = arguments.device or resolve_device("cuda")
    print(torch.cuda.get_device_name() if device == "cuda" else device)
    estimator = HONAMRegressor(2, interactions=INTERACTIONS, device="cpu", random_state=0)
    rows, outcomes = simulate(10_000, FEATURES, 0)
    pairs = sum(rows[feature] * rows[feature + 1] for feature in range(INTERACTIONS))
    model = estimator.fit(rows, outcomes + pairs).model_
    print(f"{len(model.terms)} terms, of which {len(model.function.interactions)} are interactions")
    scoring(model, device, [size for size in SIZES if size <= arguments.largest])
    requests(
        model,
        device.partition(":")[0],
        [size for size in REQUEST_SIZES if size <= arguments.largest] or [arguments.largest],
    )
    if device == "cuda":
        training([size for size in TRAINING_SIZES if size <= arguments.largest])


if __name__ == "__main__":
    main()
