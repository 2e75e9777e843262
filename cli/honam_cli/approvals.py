"""`honam requests`, and `honam models protect`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option, Typer

from honam.records.approvals import ApprovalRequest, Protection, Statement, Status
from honam.records.pages import every_item
from honam_cli.connection import connect
from honam_cli.options import JsonFlag, ReasonFlag
from honam_cli.output import cell_text, print_json, print_table, say
from honam_cli.report_output import print_comparison

app = Typer(help="Review and answer the requests that change protected names.", no_args_is_help=True)

RequestId = Annotated[int, Argument(metavar="ID", help="The request's number.")]


def protect(
    name: str,
    reason: ReasonFlag,
    approvals: Annotated[int, Option(help="How many other people must approve. Fewer than now is a request.")] = 1,
) -> None:
    """Make a name's promotions need approval. The versions that its aliases name now keep serving."""
    with connect() as registry:
        _print_protection(registry.protect(name, reason=reason, approvals=approvals))


def unprotect(name: str, reason: ReasonFlag) -> None:
    """Ask for a name's protection to be lifted, which needs approval."""
    with connect() as registry:
        _print_protection(registry.unprotect(name, reason=reason))


def _print_protection(protection: Protection) -> None:
    if protection.request:
        print_status(protection.request)
    elif protection.approvals:
        print(f"{protection.name} is protected: a promotion needs {protection.approvals} approval(s)")
    else:
        print(f"{protection.name} is not protected")
    if not protection.has_versions:
        say(f"Warning: {protection.name} has no version yet. If you meant another name, that one is not protected.")
    for number in protection.inherited:
        say(f"{protection.name}@{number} was serving when protection began, so it keeps making decisions.")


def print_status(request: ApprovalRequest) -> None:
    waiting = f"waits for {request.needed - len(request.approvals)} approval(s)"
    status = waiting if request.status == "open" else f"is {request.status}"
    print(f"Request {request.id}, to {request.summary}, {status}")


@app.command("list")
def list_requests(
    name: Annotated[str | None, Argument(help="Only this model's.")] = None,
    status: Annotated[Status | None, Option(help="Only these.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """The requests, newest first."""
    with connect() as registry:
        requests = list(every_item(registry.requests.list, name, status=status))
    if as_json:
        print_json(requests)
        return
    rows = [
        (each.id, each.status, each.summary, f"{len(each.approvals)} of {each.needed}", each.asked.time, each.asked.who)
        for each in requests
    ]
    print_table(("ID", "STATUS", "REQUEST", "APPROVALS", "ASKED", "BY"), rows)


@app.command()
def show(request_id: RequestId, as_json: JsonFlag = False) -> None:
    """One request, with its hashes, warnings and comparison."""
    with connect() as registry:
        request = registry.requests.show(request_id)
    if as_json:
        print_json(request)
        return
    print_status(request)
    for line in _lines(request):
        print(cell_text(line))
    if request.proposal.comparison:
        print()
        print_comparison(request.proposal.comparison)
    elif request.proposal.previous_version and not request.proposal.notes:
        say("Its comparison needs the scope 'reports'.")


def _lines(request: ApprovalRequest) -> Iterator[str]:
    def said(verb: str, statement: Statement) -> str:
        return f"{verb} by {statement.who} at {cell_text(statement.time)}: {statement.reason}"

    proposal = request.proposal
    yield said("Asked", request.asked)
    yield from (said("Approved", approval) for approval in request.approvals)
    if request.closed:
        yield said(request.status.capitalize(), request.closed)
    if proposal.version:
        yield f"{request.name}@{proposal.version} has the SHA-256 {proposal.sha256}"
        yield f"It was made by {', '.join(map(str, proposal.made_by))}"
    if proposal.previous_version:
        verb = "runs beside" if proposal.percent else "replaces"
        yield f"It {verb} {request.name}@{proposal.previous_version}, with the SHA-256 {proposal.previous_sha256}"
    if proposal.stops_if:
        yield f"The canary stops itself if {proposal.stops_if}."
    yield from proposal.differences
    yield from (f"Warning: {warning.message} ({warning.code})" for warning in proposal.warnings)
    yield from filter(None, [*proposal.notes, request.lapsed_because, request.obstacle])


@app.command()
def approve(request_id: RequestId, reason: ReasonFlag) -> None:
    """Approve another's request. The last approval that it needs carries it out."""
    with connect() as registry:
        print_status(registry.requests.approve(request_id, reason=reason))


@app.command()
def reject(request_id: RequestId, reason: ReasonFlag) -> None:
    """Close a request without carrying it out."""
    with connect() as registry:
        print_status(registry.requests.reject(request_id, reason=reason))


@app.command()
def withdraw(request_id: RequestId, reason: ReasonFlag) -> None:
    """Take back your own request."""
    with connect() as registry:
        print_status(registry.requests.withdraw(request_id, reason=reason))
