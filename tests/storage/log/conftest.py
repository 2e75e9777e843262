import pytest


@pytest.fixture
def decided(stocked, applicant):
    """The audit ids of six sealed decisions by a masked and promoted version. Two have outcomes."""
    stocked.mask("credit", ["sex"], reason="Review")
    stocked.promote("credit@2", reason="Minute 14", actor="committee")
    rows = [applicant | {"income": 20_000 + 9000 * number} for number in range(6)]
    results = stocked.explain("credit", rows, ids=[f"person-{number}" for number in range(6)]).results
    stocked.add_outcomes("credit", [{"id": f"person-{number}", "outcome": "repaid"} for number in (0, 4)])
    stocked.add_outcomes("credit", [{"id": "person-4", "outcome": "default"}])
    stocked.checkpoint()
    return [result.audit_id for result in results]
