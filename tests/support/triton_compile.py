"""Compiles the Triton program for a compute capability, with the arguments that real launches pass, and no card."""

import re
import sys

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import mangle_type

from honam.kinds.compact import triton_program
from honam.kinds.compact.fused_gpu import CompactTritonKernel
from honam.kinds.evaluation import Wanted
from honam.scoring.device_check import sample_values
from tests.support.random_compact import random_compact

PROGRAM = triton_program.evaluate_rows


class Compiler:
    """Stands where the program does, and compiles it in place of a launch."""

    def __getitem__(self, grid):
        return self.compile

    def compile(self, *arguments, **constants):
        signature = dict(zip(PROGRAM.arg_names, map(mangle_type, arguments), strict=False))
        source = ASTSource(PROGRAM, signature | dict.fromkeys(constants, "constexpr"), constants)
        compiled = triton.compile(source, GPUTarget("cuda", int(sys.argv[1]), 32))
        assert compiled.asm["cubin"]
        assert ".f32" not in compiled.asm["ptx"], "a step lost float64's precision"
        print(re.search(r"\.target (sm_\d+)", compiled.asm["ptx"])[1])


if __name__ == "__main__":
    triton_program.evaluate_rows = Compiler()
    model, _ = random_compact(0, 4)
    kernel = CompactTritonKernel(model.scorer.kernel()._tables, len(model.features), "cpu:0")
    for wanted in (Wanted(), Wanted(listed=3), Wanted(attributions=True), Wanted(3, attributions=True, positions=True)):
        kernel.launch(model.scorer.encoder.grid, kernel.upload(sample_values(model.schema, 10)), wanted)
