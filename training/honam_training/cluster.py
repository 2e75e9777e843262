"""Spreads batch scoring and the ensemble's estimators over a Ray cluster whose nodes have honam installed."""

import gc
import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from honam.arrays import Floats, Ints
from honam.errors import HonamError, UnavailableError
from honam.fit.default.trainers import EstimatorTrainer, FusedTrainer, InitialState
from honam.fit.training_arrays import TrainingArrays

PARTS_PER_CPU = 4
RAY_DATA_THREADS = ("StreamingExecutor", "ray-data")  # how their names start
THREAD_WAIT_SECONDS = 60


class Cluster:
    """Files are read and written by the caller alone, so the nodes need no shared disk and no database."""

    def __init__(self, ray: Any) -> None:
        self._ray = ray

    def map(self, function: Callable[[Any], Any], parts: Iterable[Any]) -> Iterator[Any]:
        """In order, on Ray Data, a window of parts at a time so that memory does not grow with the file."""
        ray, parts = self._ray, iter(parts)
        context, shared = ray.data.DataContext.get_current(), ray.put(function)
        context.execution_options.preserve_order, context.enable_progress_bars = True, False

        def apply(item: dict[str, bytes]) -> dict[str, bytes]:
            try:
                outcome = ray.get(shared)(pickle.loads(item["part"]))
            except HonamError as error:  # returned, so that it reaches the user as it would without Ray
                outcome = error
            return {"part": pickle.dumps(outcome)}

        size = PARTS_PER_CPU * max(1, int(ray.cluster_resources().get("CPU", 1)))
        # Parts travel whole: as Arrow blocks they would lose their line numbers, and cells could change type.
        while window := [{"part": pickle.dumps(part)} for part in islice(parts, size)]:
            # Each window is finished before it is handed on. Ray Data's row iterator has threads of its own, which
            # would still be calling Ray if the caller stopped early; see `_finish_ray_data`.
            done = ray.data.from_items(window, override_num_blocks=len(window)).map(apply).materialize()
            for item in (row for block in ray.get(done.to_arrow_refs()) for row in block.to_pylist()):
                if isinstance(outcome := pickle.loads(item["part"]), HonamError):
                    raise outcome
                yield outcome

    def remote_trainer_factory(self, data: TrainingArrays) -> Callable[[InitialState], EstimatorTrainer]:
        """Upload the training rows once, and return a factory of trainers that run on the cluster."""
        shared, task = self._ray.put(data), self._ray.remote(num_returns=3, scheduling_strategy="SPREAD")(_train_round)
        return lambda initial: _RemoteTrainer(ray=self._ray, task=task, data=shared, initial=self._ray.put(initial))


class _RemoteTrainer(EstimatorTrainer):
    """Each round is a task. The state stays in the cluster between rounds, and Ray can rebuild it if a node is lost."""

    def __init__(self, ray: Any, task: Any, data: Any, initial: Any) -> None:
        self._ray, self._task, self._references, self._state = ray, task, (data, initial), None

    def train_round(self, batches: Ints, penalties: Floats, validation: Ints) -> tuple[Floats, Floats]:
        self._state, *results = self._task.remote(*self._references, self._state, batches, penalties, validation)
        average, scores = self._ray.get(results)
        return average.copy(), scores


def _train_round(
    data: TrainingArrays, initial: InitialState, state: Any, batches: Ints, penalties: Floats, validation: Ints
) -> tuple[Any, ...]:
    estimator = FusedTrainer(data, initial, state)
    average, scores = estimator.train_round(batches, penalties, validation)
    return estimator.state, average, scores


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connect to a running Ray cluster for the length of a `with` block."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
        import ray.data
    except ImportError:
        raise UnavailableError("no_ray", "--ray needs the `ray` extra: pip install '.[ray]'.") from None
    try:
        ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise UnavailableError("no_ray", f"No Ray cluster answers at {address!r}: {error}") from None
    try:
        yield Cluster(ray)
    finally:
        _finish_ray_data()
        ray.shutdown()


def _finish_ray_data() -> None:
    """Ray ends the whole process, with no exception, if any thread or finaliser calls it during its shutdown.

    Ray Data gives its own threads only a few seconds to stop, which on a busy machine is not enough.
    """
    gc.collect()
    for thread in threading.enumerate():
        if thread.name.startswith(RAY_DATA_THREADS):
            thread.join(THREAD_WAIT_SECONDS)
    gc.collect()
