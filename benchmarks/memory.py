"""Runs a `honam` command, and gives its time and peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

# The child reads its own high-water mark, as the one from getrusage starts at its parent's size.
SCRIPT = """
import atexit, honam_cli.main
atexit.register(lambda: print(open("/proc/self/status").read()))
honam_cli.main.run()
"""


class Cost(NamedTuple):
    mebibytes: float
    seconds: float


def run_command(database_url: str, *arguments: object) -> Cost:
    started, env = time.perf_counter(), os.environ | {"HONAM_DATABASE_URL": database_url}
    run = subprocess.run([sys.executable, "-c", SCRIPT, *map(str, arguments)], text=True, env=env, capture_output=True)
    assert run.returncode == 0, run.stderr
    return Cost(int(run.stdout.split("VmHWM:")[1].split()[0]) / 1024, time.perf_counter() - started)


def cost_of(database_url: str, *arguments: object) -> str:
    cost = run_command(database_url, *arguments)
    return f"{cost.mebibytes:.0f} MiB, {cost.seconds:.0f} s"
