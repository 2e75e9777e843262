"""PostgreSQL databases that last for one block."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.databases import new_database
from tests.support.servers import free_port

__all__ = ["POSTGRES_PROGRAMS", "new_database", "own_postgres"]

POSTGRES_PROGRAMS = next((path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), None)
OWNER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


class OwnPostgres:
    """A server that a test may crash, on loopback, in a temporary folder."""

    def __init__(self, folder):
        self.folder, self._port = Path(folder), free_port()
        self.url = f"postgresql://tester@127.0.0.1:{self._port}/postgres"
        if OWNER:
            shutil.chown(folder, OWNER)
        self._run("initdb", "--username=tester", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", f"-h 127.0.0.1 -p {self._port} -k {self.folder}")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [POSTGRES_PROGRAMS / program, *arguments, "--pgdata=data"]
        subprocess.run(command, cwd=self.folder, user=OWNER, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def own_postgres():
    with TemporaryDirectory() as folder:
        server = OwnPostgres(folder)
        server.start()
        try:
            yield server
        finally:
            with suppress(subprocess.CalledProcessError):
                server.crash()
