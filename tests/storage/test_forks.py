import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from honam import Client, Registry
from honam.storage.audit import AuditLog
from honam.storage.commit_order import insert_records
from tests.support.records import copies, ids_of, registered_sample, table_rows
from tests.support.servers import Server

FORK = multiprocessing.get_context("fork")
INHERITED = {}

# From Python 3.12, any fork of a process that has threads gives this warning.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning")


def call_inherited(argument):
    return INHERITED["function"](argument)


def forked_map(function, arguments):
    """The function reaches the workers by the fork, and not by a pickle."""
    INHERITED["function"] = function
    with FORK.Pool(3) as pool:
        return pool.map_async(call_inherited, arguments, chunksize=1).get(120)


def test_a_forked_pool_and_its_parent_each_get_their_own_answers(registry):
    ids = [registered_sample(registry, name).model for name in "abc"] * 20
    assert forked_map(lambda model_id: registry.load(model_id).id, ids) == ids
    assert registry.load("a").id == "a@1"


def test_what_a_child_commits_after_its_parent_has_closed_is_kept(database_url):
    def append_twice():
        AuditLog(registry.database).append(copies(sample, "a"))
        turn.wait(60)
        turn.wait(60)
        AuditLog(registry.database).append(copies(sample, "b"))

    turn = FORK.Barrier(2)
    with Registry() as registry:
        sample = registered_sample(registry)
        child = FORK.Process(target=append_twice)
        child.start()
        turn.wait(60)
    turn.wait(60)
    child.join(60)
    assert child.exitcode == 0
    with Registry() as reopened:
        assert ids_of(reopened.audit_feed().items) == ["a", "b"]


def test_a_fork_waits_for_another_threads_transaction(registry, sample):
    def write_slowly():
        with registry.database.transaction() as connection:
            insert_records(connection, table_rows(registry, sample, "a"), set_time=True)
            started.set()
            threading.Event().wait(0.3)

    started = threading.Event()
    with ThreadPoolExecutor(1) as threads:
        threads.submit(write_slowly)
        started.wait(60)
        forked_map(lambda caller_id: AuditLog(registry.database).append(copies(sample, caller_id)), "b")
    assert ids_of(registry.audit_feed().items) == ["a", "b"]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_client_survives_a_fork_and_a_pickle(registry):
    ids = [registered_sample(registry, name).model for name in "abc"] * 10
    with Server() as server, Client(server.url, registry.keys.create("app", ["read"]), timeout=20) as client:
        assert client.describe("a").id == "a@1"
        assert forked_map(lambda model_id: client.describe(model_id).id, ids) == ids
        with pickle.loads(pickle.dumps(client)) as copy:
            assert copy.describe("b") == client.describe("b")


def test_a_pickled_registry_opens_the_same_database(registry, sample):
    with pickle.loads(pickle.dumps(registry)) as copy:
        assert copy.describe("m") == registry.describe("m")


def test_a_pickled_registry_finds_its_file_from_another_folder(tmp_path):
    with Registry("sqlite:///relative.db") as registry:
        registered_sample(registry)
        pickled = pickle.dumps(registry)
    os.chdir(tmp_path.parent)
    with pickle.loads(pickled) as copy:
        assert copy.describe("m").id == "m@1"
