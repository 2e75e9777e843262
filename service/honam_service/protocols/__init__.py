"""The formats of other servers' clients, to and from rows and results."""
