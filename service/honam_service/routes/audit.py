"""Reading the audit log."""

from honam.entries import AuditRecord
from honam_service.guard import GuardedRequest, guarded_router

router = guarded_router("audit", "Audit")


@router.get("/audit/{audit_id}")
def read_record(request: GuardedRequest, audit_id: str) -> AuditRecord:
    """One decision as it was made: who asked, which version answered, from what inputs, and with what result."""
    return request.services.registry.audit.get(audit_id)
