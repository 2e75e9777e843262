"""The rules for registering, promoting, deriving and reviewing versions.

Each rule is written once, here. The command line, Python callers and the HTTP routes all reach it through `Registry`.
"""
