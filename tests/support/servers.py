"""Real servers on loopback, started as the benchmarks start theirs."""

from benchmarks.servers import HONAM, Server, eventually, free_port, is_ready, serving

__all__ = ["HONAM", "Server", "eventually", "free_port", "is_ready", "serving"]
