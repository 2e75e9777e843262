"""Logs a promotion's warnings, for a script that does not read its result."""

import logging

from honam.records.entries import Promotion

promotion_log = logging.getLogger("honam.promotion")


def log_warnings(promotion: Promotion) -> Promotion:
    """They are not Python warnings, which could be made to raise after the alias has moved."""
    for warning in promotion.warnings:
        promotion_log.warning("%s", warning.message)
    return promotion
