import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from honam.io.atomic import atomic_write

STOPPED_WRITE = """
import signal, sys
from pathlib import Path
from honam.io.atomic import atomic_write

signal.signal(int(sys.argv[1]), signal.SIG_DFL)
with atomic_write(Path("out.csv")) as temporary:
    temporary.write_text("half")
    signal.raise_signal(int(sys.argv[1]))
"""


def write(text):
    with atomic_write(Path("out.csv")) as temporary:
        temporary.write_text(text)
        return signal.getsignal(signal.SIGTERM)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_process_leaves_the_old_file_and_no_other(number):
    Path("out.csv").write_text("old")
    assert subprocess.run([sys.executable, "-c", STOPPED_WRITE, str(number.value)]).returncode == 128 + number
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.csv": "old"}


def test_the_programs_own_handling_of_signals_is_kept():
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        assert write("a") == signal.SIG_IGN
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        write("b")
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    finally:
        signal.signal(signal.SIGTERM, before)


def test_any_thread_can_write():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(write, "new").result()
    assert Path("out.csv").read_text() == "new"
