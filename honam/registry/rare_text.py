"""The name by which the registry hides release 1's rare categories. The rule stands with the others on disclosure."""

from honam.reports.disclosure import without_rare_text

__all__ = ["without_rare_text"]
