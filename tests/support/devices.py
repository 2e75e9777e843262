"""Marks the tests that need a GPU, and stands in for one in those that do not."""

import pytest
import torch

from honam.kinds.compact.function import CompactFunction
from honam.kinds.dense.function import DenseFunction

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def pretend_card(monkeypatch, overhead_rows=0):
    """`cuda` runs eager torch on the CPU. It is timed as if a batch took it as long as `overhead_rows` take the CPU."""

    def seconds(kernel, grid, values, wanted):
        return values.shape[1] if kernel.backend == "cpu" else overhead_rows

    monkeypatch.setattr("honam.kernels.devices.has_driver", lambda: True)
    monkeypatch.setattr("honam.kernels.devices.cuda_problem", lambda: None)
    monkeypatch.setattr("honam.kinds.compact.function.has_triton", lambda device: False)
    monkeypatch.setattr("honam.scoring.device_check._seconds", seconds)
    for kind in (CompactFunction, DenseFunction):

        def kernel(function, device, decomposition, real=kind.kernel):
            return real(function, device.replace("cuda", "cpu:0"), decomposition)

        monkeypatch.setattr(kind, "kernel", kernel)


def fail_with(error):
    def fail(*arguments, **options):
        raise error

    return fail
