"""The torch back end beside the CPU kernel, and beside one eager network a feature on the same device.

It needs no data. It prints the batch size from which the device wins, which is the value for HONAM_GPU_MIN_ROWS.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from benchmarks.markdown import print_table
from benchmarks.scale import simulate
from benchmarks.timing import seconds_each
from honam import HONAMRegressor
from honam.kernels.devices import resolve_device
from honam.nn.perceptrons import WIDTHS

FEATURES, SIZES = 23, (1, 64, 1024, 4096, 16_384, 100_000)


def feature_network() -> nn.Module:
    return nn.Sequential(*(part for sizes in pairwise((1, *WIDTHS)) for part in (nn.Linear(*sizes), nn.LeakyReLU())))


@torch.inference_mode()
def eager_scores(networks: nn.ModuleList, device: str, rows: Tensor) -> Tensor:
    """The paper's form at order 2, from [rows, features] on the host to [rows] on the host."""
    columns = rows.to(device).T[..., None]
    vectors = torch.stack([network(column) for network, column in zip(networks, columns, strict=True)])
    total = vectors.sum(dim=0)
    return (total + (total**2 - (vectors**2).sum(dim=0)) / 2).sum(dim=1).cpu()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="cuda by default; cpu:0 runs the same torch code without a GPU")
    parser.add_argument("--largest", type=int, default=SIZES[-1])
    arguments = parser.parse_args()
    device = arguments.device or resolve_device("cuda")
    print(torch.cuda.get_device_name() if device == "cuda" else device)
    on_cpu = HONAMRegressor(2, device="cpu", random_state=0).fit(*simulate(5000, FEATURES, 0)).model_
    on_device, networks = replace(on_cpu, device=device), nn.ModuleList(feature_network() for _ in range(FEATURES))
    table, crossover = [], None
    for size in (size for size in SIZES if size <= arguments.largest):
        rows = simulate(size, FEATURES, 1)[0].clip(-2, 2)
        calls = {
            "Scores, CPU": partial(on_cpu.scores, rows),
            "Scores, device": partial(on_device.scores, rows),
            "Scores, eager networks": partial(
                eager_scores, networks.to(device), device, torch.tensor(rows.to_numpy("f"))
            ),
            "Explain, CPU": partial(on_cpu.explain, rows),
            "Explain, device": partial(on_device.explain, rows),
        }
        seconds = seconds_each(calls, turns=3)
        crossover = (crossover or size) if seconds["Explain, device"] < seconds["Explain, CPU"] else None
        table.append([f"{size:,}", *(f"{taken * 1e3:.2f}" for taken in seconds.values())])
    print_table("Milliseconds", ["Rows", *calls], table)
    print(f"\nHONAM_GPU_MIN_ROWS={crossover}" if crossover else "\nThe device never won: serve with --device cpu.")


if __name__ == "__main__":
    main()
