"""Commits audit records. Requests that arrive during one commit share the next."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from honam.errors import HonamError, UnavailableError
from honam.storage.audit import AuditLog, Submission
from honam_service.deadlines import Deadlines

# Of the event loop. An idle turn takes microseconds, and a request takes a few from its arrival to its record.
QUIET_TURNS, MAX_GATHERING_TURNS = 4, 12

log = logging.getLogger(__name__)


class AuditWriter:
    """Group commit for the audit log: one transaction holds the records of every request that is waiting."""

    def __init__(self, audit: AuditLog, timeout_seconds: float) -> None:
        self._audit, self._deadlines = audit, Deadlines(timeout_seconds)
        self.list_compressing = audit.list_compressing
        self._loop = asyncio.get_running_loop()
        self._pending: list[tuple[Submission, asyncio.Future[bool | None]]] = []
        self._committer: asyncio.Task[None] | None = None
        # A thread of its own, so that long reports in the shared pool cannot hold up decisions.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="honam-audit")

    async def write(self, submission: Submission) -> bool:
        """True once it is committed, or False if its key is taken. Raises `UnavailableError` if it fails or is late."""
        committed: asyncio.Future[bool | None] = self._loop.create_future()
        self._pending.append((submission, committed))
        if self._committer is None or self._committer.done():
            self._committer = asyncio.create_task(self._commit_pending())
        try:
            is_stored = await self._deadlines.limit(committed)
        except TimeoutError:
            # A commit that is under way may yet land, and a repeat under its key then gets this answer.
            self._pending = [(queued, future) for queued, future in self._pending if future is not committed]
            is_stored = None
        if is_stored is None:
            raise UnavailableError("audit_unavailable", "The decision could not be recorded, so it is withheld.")
        return is_stored

    async def close(self) -> None:
        if self._committer:
            await self._committer
        self._thread.shutdown()

    async def _commit_pending(self) -> None:
        while self._pending:
            await self._gather()
            batch, self._pending = self._pending, []
            if not batch:  # they timed out meanwhile
                return
            requests = [submission for submission, _ in batch]
            outcomes = await self._loop.run_in_executor(self._thread, self._commit, requests)
            for (_, committed), succeeded in zip(batch, outcomes, strict=True):
                if not committed.done():
                    committed.set_result(succeeded)

    async def _gather(self) -> None:
        """Let requests that are being read join the commit, which costs about as much as ten of them."""
        quiet_turns = 0
        for _ in range(MAX_GATHERING_TURNS):
            waiting = len(self._pending)
            await asyncio.sleep(0)
            quiet_turns = quiet_turns + 1 if len(self._pending) == waiting else 0
            if quiet_turns == QUIET_TURNS:
                return

    def _commit(self, requests: list[Submission]) -> Sequence[bool | None]:
        """Whether each request's records were stored, or None where that failed."""
        try:
            return self._audit.submit(requests)
        except UnavailableError as error:
            log.error("Audit records were not stored: %s", error)
            return [None] * len(requests)
        except Exception as error:
            if len(requests) > 1:  # one request, such as for a version deleted a moment ago, must not fail the others
                return [self._commit([each])[0] for each in requests]
            # A driver's own message may quote the rows, and inputs must never reach a log.
            log.error("Audit records were not stored: %s", error if isinstance(error, HonamError) else type(error))
            return [None]
