import threading
import time
from pathlib import Path

import pytest

from honam import Registry
from tests.support.commands import honam, refusal

pytestmark = [pytest.mark.ray, pytest.mark.filterwarnings("ignore")]

TRAIN = "train", "credit.csv", "--target", "outcome", "--favourable", "repaid", "--order", 2


@pytest.fixture(scope="module")
def address():
    if Path("/proc/net/route").read_text().splitlines()[1:]:
        pytest.fail("Run `make test-ray`, which leaves Ray no network but loopback.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": 2**28, "node_ip_address": "127.0.0.1"}
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            cluster.add_node(**node)
            yield cluster.address
        finally:
            cluster.shutdown()


def test_training_on_two_nodes_gives_the_same_model(address, credit):
    credit[:1000].to_csv("credit.csv", index=False)
    honam(*TRAIN, "--name", "here")
    honam(*TRAIN, "--name", "there", "--ray", address)
    with Registry() as registry:
        assert registry.describe("here").sha256 == registry.describe("there").sha256


def test_batch_scoring_on_two_nodes_gives_the_same_file_and_messages(address, credit, credit_model, monkeypatch):
    monkeypatch.setattr("honam_training.reading.table.CELLS_PER_FRAME", 5000)
    with Registry() as registry:
        registry.register("credit", credit_model)
    credit.to_csv("rows.csv", index=False)
    command = "predict", "credit", "rows.csv", "--explain", "--keep", "outcome"
    here, there = honam(*command, "-o", "here.csv"), honam(*command, "-o", "there.csv", "--ray", address)
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes()
    assert "Warning: " in here.err
    assert here.err.partition("Warning: ")[2] == there.err.partition("Warning: ")[2]
    credit.astype({"age": object}).assign(age=lambda rows: rows["age"].mask(rows.index == 5000, "old")).to_csv(
        "rows.csv"
    )
    assert "Line 5002, 'age'" in refusal(*command, "-o", "bad.csv", "--ray", address)
    assert not Path("bad.csv").exists()


def test_work_reaches_both_nodes(address):
    import ray

    from honam_training.cluster import connect

    def node_of(part):
        time.sleep(1)
        return ray.get_runtime_context().get_node_id()

    with connect(address) as cluster:
        assert len(set(cluster.map(node_of, range(16)))) == 2


def test_no_thread_of_ray_data_is_running_when_ray_shuts_down(address, monkeypatch):
    """One that calls Ray then ends the process. A caller that stops early, as on a full disk, must leave none."""
    import ray

    from honam_training.cluster import connect

    def slow_copy(part):
        time.sleep(1)
        return part

    def recording_shutdown():
        running.extend(thread.name for thread in set(threading.enumerate()) - before)
        shutdown()

    running, shutdown = [], ray.shutdown
    monkeypatch.setattr(ray, "shutdown", recording_shutdown)
    with connect(address) as cluster:
        before = set(threading.enumerate())
        results = cluster.map(slow_copy, range(8))
        assert next(results) == 0
    assert [name for name in running if not name.startswith("Dummy")] == []  # those are Ray's own C++ threads
