"""Protected names, and requests for approval."""

from pydantic import Field

from honam.api.operation import Listing, Methods, Name, Operation, Reason, SerialNumber
from honam.records.approvals import ApprovalRequest, Protection, Status
from honam.records.pages import DEFAULT_PAGE, Page

MAX_APPROVALS = 10


class ProtectRequest(Operation[Protection]):
    """Make a name's promotions need approval. Asking for fewer approvals than it has is a 202, with a `request`."""

    route, scope = "PUT /models/{name}/protection", "admin"
    makes_name = True

    name: Name
    approvals: int = Field(1, ge=0, le=MAX_APPROVALS, description="How many other people must approve. 0 lifts it.")
    reason: Reason


class ProtectionRequest(Operation[Protection]):
    """Whether a name is protected, and which of its versions may make recorded decisions."""

    route, scope = "GET /models/{name}/protection", "read"

    name: Name


class InboxRequest(Listing, Operation[Page[ApprovalRequest]]):
    """Requests for approval, newest first, without their comparisons."""

    route, scope, other_scope = "GET /requests", "read", "approve"

    model: Name | None = Field(None, description="Only this name's.")
    status: Status | None = None


class AboutRequest(Operation[ApprovalRequest]):
    request_id: SerialNumber


class ShowRequest(AboutRequest):
    """One request, with all that an approver should weigh. Its comparison needs `reports`."""

    route, scope, other_scope = "GET /requests/{request_id}", "read", "approve"


class ApproveRequest(AboutRequest):
    """Approve another's request. The last approval that it needs carries it out."""

    route, scope = "POST /requests/{request_id}/approve", "approve"

    reason: Reason


class RejectRequest(AboutRequest):
    """Close a request without carrying it out. One rejection is enough."""

    route, scope = "POST /requests/{request_id}/reject", "approve"

    reason: Reason


class WithdrawRequest(AboutRequest):
    """Take back one's own request. An admin can withdraw anyone's."""

    route, scope, other_scope = "POST /requests/{request_id}/withdraw", "develop", "approve"

    reason: Reason


class Requests:
    """The requests for approval. Get it as `requests`, from a `Registry` or a `Client`.

    Each method that takes an id raises `NotFoundError` if there is no such request, and each that answers one raises
    `ConflictError` if it is no longer open.

    Args:
        api: That registry or client.

    Examples:
        >>> from honam import Registry
        >>> with Registry("sqlite:///requests.db") as registry:
        ...     registry.protect("credit", reason="Model risk policy").approvals
        ...     lifting = registry.unprotect("credit", reason="It is only a trial").request
        ...     lifting.summary, registry.requests.withdraw(lifting.id, reason="Not any more").status
        1
        ('lift the protection of credit', 'withdrawn')
    """

    def __init__(self, api: Methods) -> None:
        self._run = api._run

    def list(
        self,
        name: str | None = None,
        *,
        status: Status | None = None,
        limit: int = DEFAULT_PAGE,
        cursor: str | None = None,
    ) -> Page[ApprovalRequest]:
        """List the requests, newest first, without their comparisons.

        Args:
            name: Only this model's.
            status: Only those that are `open`, `approved`, `rejected`, `withdrawn` or `lapsed`.
            limit: The most items on the page, from 1 to 1,000.
            cursor: The `next` of the page before, or None for the first page.

        Returns:
            One page of requests.
        """
        return self._run(InboxRequest.of(model=name, status=status, limit=limit, cursor=cursor))

    def show(self, request_id: int) -> ApprovalRequest:
        """Get one request.

        Args:
            request_id: Its id.

        Returns:
            The request, whose `proposal` has the hashes, the warnings and the comparison.
        """
        return self._run(ShowRequest.of(request_id=request_id))

    def approve(self, request_id: int, *, reason: str) -> ApprovalRequest:
        """Approve another's request. The last approval that it needs carries it out.

        Args:
            request_id: Its id.
            reason: Why, for the history.

        Returns:
            The request, whose `status` is `approved` if it has been carried out.

        Raises:
            ForbiddenError: The caller asked for it, or made the version or an unapproved ancestor. A `Registry` can
                never approve, since it proves nobody's identity.
        """
        return self._run(ApproveRequest.of(request_id=request_id, reason=reason))

    def reject(self, request_id: int, *, reason: str, actor: str | None = None) -> ApprovalRequest:
        """Close a request without carrying it out.

        Args:
            request_id: Its id.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The request.
        """
        return self._run(RejectRequest.of(request_id=request_id, reason=reason), actor)

    def withdraw(self, request_id: int, *, reason: str, actor: str | None = None) -> ApprovalRequest:
        """Take back one's own request or, as an admin, anyone's.

        Args:
            request_id: Its id.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The request.
        """
        return self._run(WithdrawRequest.of(request_id=request_id, reason=reason), actor)


class ApprovalMethods(Methods):
    @property
    def requests(self) -> Requests:
        """The requests for approval, to `list`, `show`, `approve`, `reject` and `withdraw`."""
        return Requests(self)

    def protect(self, name: str, *, reason: str, approvals: int = 1, actor: str | None = None) -> Protection:
        """Make a name's promotions need approval, and keep its unapproved versions from making recorded decisions.

        The versions that its aliases name now keep serving. A name can be protected before it has a version.

        Args:
            name: The model's name.
            reason: Why, for the history.
            approvals: How many other people must approve each promotion, up to 10. Lowering it needs approval.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The name's protection, with a `request` if this one has to wait.
        """
        return self._run(ProtectRequest.of(name=name, approvals=approvals, reason=reason), actor)

    def unprotect(self, name: str, *, reason: str, actor: str | None = None) -> Protection:
        """Ask for a name's protection to be lifted, which needs approval as a promotion does.

        Args:
            name: The model's name.
            reason: Why, for the history.
            actor: For a `Registry`, who does this. The default is `HONAM_ACTOR`, or else the system's user.

        Returns:
            The name's protection, with the `request`.

        Raises:
            ConflictError: `HONAM_PROTECT_ALL` was ever set.
        """
        return self.protect(name, reason=reason, approvals=0, actor=actor)

    def protection(self, name: str) -> Protection:
        """Find whether a name is protected.

        Args:
            name: The model's name.

        Returns:
            How many approvals it needs, and which versions may make recorded decisions.

        Raises:
            NotFoundError: There is no model of that name.
        """
        return self._run(ProtectionRequest.of(name=name))
