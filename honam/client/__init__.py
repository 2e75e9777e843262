"""A client for the HTTP service. It returns the same types, and raises the same errors, as the library."""

from honam.client.client import Client

__all__ = ["Client"]
