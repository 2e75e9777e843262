"""The commands that prove the log, under `honam audit`, and `honam verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from honam.io.atomic import STANDARD_OUTPUT
from honam.records.verification import Problem, Verification
from honam_cli.audit import app, nonempty_registry
from honam_cli.options import JsonFlag, text_flag
from honam_cli.output import cell_text, print_json, print_path, say, write_page

MAX_TEXT_BYTES = 10_000

Output = Annotated[Path, Option("--output", "-o", help="Standard output by default.", show_default=False)]
Reason = Annotated[str, text_flag("Why, for the history.")]


def _text_of(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_TEXT_BYTES)


@app.command()
def checkpoint(output: Output = STANDARD_OUTPUT) -> None:
    """Seal what is committed, and write the signed tree head. Keep it where the database's writers cannot reach."""
    with nonempty_registry() as registry:
        head = registry.checkpoint()
    write_page(head.text, output)
    say(f"{head.entries:,} entries are sealed.")


@app.command("public-key")
def public_key(output: Output = STANDARD_OUTPUT) -> None:
    """Write the key that checks checkpoints and evidence."""
    with nonempty_registry() as registry:
        write_page(f"{registry.public_key()}\n", output)


@app.command("verify")
def verify_log(
    checkpoint: Annotated[Path | None, text_flag("An earlier checkpoint, which the log must extend.", "FILE")] = None,
    public_key: Annotated[Path | None, text_flag("The key that must have signed the log.", "FILE")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the log and all that is served from it. The exit status is 1 if anything is wrong, and each is named."""
    kept, key = (_text_of(path) if path else None for path in (checkpoint, public_key))
    with nonempty_registry() as registry:
        found = registry.verify_audit(kept, public_key=key)
    if as_json:
        print_json(found)
    else:
        _print_verification(found)
    if found.problems:
        raise Exit(1)


def _print_problems(problems: list[Problem]) -> None:
    for problem in problems:
        print(f"{problem.fault.upper()}: {cell_text(problem.message)}")


def _print_verification(found: Verification) -> None:
    _print_problems(found.problems)
    if found.problem_count > len(found.problems):
        print(f"And {found.problem_count - len(found.problems):,} more.")
    print(f"The log does NOT verify: {found.problem_count:,} problem(s)." if found.problems else "The log verifies.")
    intact = ", ".join(
        f"{found.intact.get(kind, 0):,} {kind}(s)" for kind in ("decision", "outcome", "event", "version")
    )
    print(f"{found.entries:,} entries, of which {found.erased:,} are erased and {found.pruned:,} pruned.")
    print(f"Intact: {intact}.")
    if found.since:
        say(
            f"Sealed from {cell_text(found.since)} to {cell_text(found.until)}. Anything older is proved only as it "
            "stood when sealing began."
        )
    if found.unsealed:
        say(f"{found.unsealed:,} more are not sealed yet, and were not checked. `honam audit checkpoint` seals them.")
    for note in found.notes:
        say(note)


@app.command()
def evidence(
    audit_id: str,
    output: Annotated[Path | None, Option("--output", "-o", help="evidence-AUDIT_ID.zip by default.")] = None,
) -> None:
    """Write one decision with its model, approvals and proofs, for `honam verify` to check with no registry."""
    output = output or Path(f"evidence-{audit_id}.zip")
    with nonempty_registry() as registry:
        registry.evidence(audit_id, output)
    print_path(output)


@app.command("rotate-key")
def rotate_key(reason: Reason) -> None:
    """Hand the log to a new signing key, and print its public key. The old public key still checks the log."""
    with nonempty_registry() as registry:
        print(registry.rotate_signing_key(reason=reason).public_key)
    say("Any other machine that seals needs the key's file again. It keeps the old key, for backups and copies.")


@app.command()
def recover(
    reason: Reason,
    new_key: Annotated[bool, Option("--new-key", help="The signing key is lost, so make another.")] = False,
) -> None:
    """Go on sealing after a backup was restored, or the signing key was lost. It goes in the history."""
    with nonempty_registry() as registry:
        head = registry.recover_log(reason=reason, new_key=new_key)
    print(f"{head.entries:,} entries are sealed, under the key {head.public_key}")
    say(
        "Give a new checkpoint, and any new public key, to all who keep one. After a restore, repeat any later erasure."
    )


def verify(
    bundle: Annotated[Path, Argument(help="The zip file from `honam audit evidence`.")],
    public_key: Annotated[Path, text_flag("From the log's owner, by `honam audit public-key`.", "FILE")],
    as_json: JsonFlag = False,
) -> None:
    """Check and replay one decision's evidence, with no registry. The exit status is 1 if it is not proved."""
    import honam

    found = honam.verify(bundle, _text_of(public_key))
    if as_json:
        print_json(found)
    elif found.problems or not found.record:
        _print_problems(found.problems)
        print("The evidence does NOT verify.")
    else:
        record = found.record
        print("The evidence verifies, and the decision replays.")
        print(cell_text(f"Decision {record.audit_id}, for the id {record.id}, at {cell_text(record.time)}"))
        print(cell_text(f"{record.model} predicted {cell_text(record.result['prediction'])}"))
        print(cell_text(f"Approval: {found.approval}"))
        for note in found.notes:
            say(note)
    if found.problems:
        raise Exit(1)
