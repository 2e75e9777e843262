import asyncio

import pytest

from honam_service.deadlines import Deadlines


def test_each_wait_has_its_own_deadline():
    async def run():
        deadlines, never = Deadlines(0.05), asyncio.Event()
        assert await deadlines.limit(asyncio.sleep(0, "done")) == "done"
        first = asyncio.create_task(deadlines.limit(never.wait()))
        await asyncio.sleep(0.02)
        began = asyncio.get_running_loop().time()
        with pytest.raises(TimeoutError):
            await deadlines.limit(never.wait())
        assert asyncio.get_running_loop().time() - began >= 0.05
        with pytest.raises(TimeoutError):
            await first

    asyncio.run(run())


def test_another_cancellation_is_not_taken_for_a_timeout():
    async def run():
        waiting = asyncio.create_task(Deadlines(60).limit(asyncio.Event().wait()))
        await asyncio.sleep(0)
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting

    asyncio.run(run())
