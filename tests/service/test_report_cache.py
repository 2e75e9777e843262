import pytest

from honam_service.report_cache import MAX_REPORTS, ReportCache


def test_the_least_recently_used_report_is_dropped():
    cache = ReportCache()
    for key in [*range(MAX_REPORTS), 0, MAX_REPORTS]:
        cache.get(key, lambda: "old")
    assert cache.get(0, lambda: "new") == "old"
    assert cache.get(1, lambda: "new") == "new"


def test_a_failure_is_not_kept():
    cache = ReportCache()
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: "report") == "report"
