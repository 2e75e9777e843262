"""A PgBouncer that lasts for one block."""

import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import make_url

from tests.support.databases import OWNER
from tests.support.servers import eventually, free_port

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
SETTINGS = """
[databases]
{url.database} = host={url.host} port={url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = 2
; Each transaction then finds a clean session, so that whatever relies on one fails every time.
server_reset_query_always = 1
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def transaction_pooler(database_url):
    """Yields the URL of the same database, by way of the pooler."""
    url, port = make_url(database_url), free_port()
    with TemporaryDirectory() as folder:
        Path(folder, "pgbouncer.ini").write_text(SETTINGS.format(url=url, port=port))
        Path(folder, "users.txt").write_text(f'"{url.username}" "{url.password}"\n')
        if OWNER:
            shutil.chown(folder, OWNER)
        with subprocess.Popen([PGBOUNCER, "--quiet", "pgbouncer.ini"], cwd=folder, user=OWNER) as process:
            try:
                eventually(lambda: process.poll() is not None or is_listening(port))
                assert process.poll() is None
                yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            finally:
                process.kill()
