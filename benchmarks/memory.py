"""Runs a `honam` command, and gives its time and peak memory."""

import os
import subprocess
import sys
import time

# The child reads its own high-water mark, as the one from getrusage starts at its parent's size.
SCRIPT = """
import atexit, honam_cli.main
atexit.register(lambda: print(open("/proc/self/status").read()))
honam_cli.main.run()
"""


def cost_of(database_url: str, *arguments: object) -> str:
    started, env = time.perf_counter(), os.environ | {"HONAM_DATABASE_URL": database_url}
    status = subprocess.check_output([sys.executable, "-c", SCRIPT, *map(str, arguments)], text=True, env=env)
    return f"{int(status.split('VmHWM:')[1].split()[0]) / 1024:.0f} MiB, {time.perf_counter() - started:.0f} s"
