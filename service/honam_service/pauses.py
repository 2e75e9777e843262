"""Tunes the interpreter while it serves, so that a busy thread holds up the others only briefly."""

import asyncio
import gc
import sys
from typing import Any

# A thread that wants the GIL waits this long for a busy one, and a request wants it several times. Python's is 5 ms.
SWITCH_SECONDS = 0.0003
YOUNG_OBJECTS = 700  # few at a time make short collections
POLL_SECONDS = 0.1


async def keep_pauses_short() -> None:
    """Until it is cancelled."""
    interval, thresholds, modules = sys.getswitchinterval(), gc.get_threshold(), 0
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        while True:
            # A full collection stops every thread while it visits each object, and most are the libraries', which never
            # go. Reports import theirs on first use.
            if len(sys.modules) > modules:
                modules = len(sys.modules)
                gc.freeze()
            await asyncio.sleep(POLL_SECONDS)
    finally:
        gc.unfreeze()
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(interval)


def collect_start_up_garbage() -> None:
    """Compiling the kernels leaves a great many objects, whose collection would otherwise stall a request."""
    gc.unfreeze()  # compiling imports modules, so some of its garbage has been frozen
    gc.collect()
    gc.freeze()


def free_gradually(items: list[Any]) -> None:
    """Empty a long list. Dropping it whole would free every item in one step, and hold the GIL throughout."""
    while items:
        items.pop()
