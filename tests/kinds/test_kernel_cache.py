"""An upgrade that changes only a helper or a constant must not leave the old kernel running."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import honam

KERNEL = """
from honam.kernels.compiler import compiled
from honam.added_helper import helper
from honam.added_constant import SIZE

@compiled
def kernel():
    return helper() + SIZE
"""
HELPER = "from honam.kernels.compiler import inlined\n@inlined\ndef helper():\n    return {}\n"


@pytest.mark.slow
def test_a_cached_kernel_follows_its_helpers_and_constants():
    shutil.copytree(Path(honam.__file__).parent, "honam", ignore=shutil.ignore_patterns("__pycache__"))
    Path("honam/added_kernel.py").write_text(KERNEL)

    def result(helper, size):
        Path("honam/added_helper.py").write_text(HELPER.format(helper))
        Path("honam/added_constant.py").write_text(f"SIZE = {size}")
        code = "import honam.added_kernel as added; print(added.kernel(), len(added.kernel.stats.cache_hits))"
        environment = os.environ | {"PYTHONPATH": ".", "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()

    assert [result(1, 10), result(1, 10), result(2, 10), result(2, 20)] == [
        ["11", "0"],
        ["11", "1"],
        ["12", "0"],
        ["22", "0"],
    ]
