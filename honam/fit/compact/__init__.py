"""Distils a dense HONAM, the teacher, into a compact one."""
