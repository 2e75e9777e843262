"""Times contenders in turns, so that a slow spell on the machine falls on all of them."""

import timeit
from collections.abc import Callable
from statistics import median


def seconds_each(contenders: dict[str, Callable[[], object]], turns: int = 9) -> dict[str, float]:
    """Each one's median time for a call."""
    timers = {name: timeit.Timer(call) for name, call in contenders.items()}
    for call in contenders.values():
        call()
    calls = {name: timer.autorange()[0] for name, timer in timers.items()}
    timings = [{name: timer.timeit(calls[name]) / calls[name] for name, timer in timers.items()} for _ in range(turns)]
    return {name: median(turn[name] for turn in timings) for name in contenders}
