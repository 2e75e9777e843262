"""`honam alerts`."""

from typing import Annotated

from typer import Argument, Option, Typer

from honam.records.alerts import Alert, AlertStatus
from honam.records.pages import every_item
from honam_cli.connection import connect
from honam_cli.options import JsonFlag, ReasonFlag
from honam_cli.output import print_json, print_table

app = Typer(help="See and acknowledge what the servers' checks have found.", no_args_is_help=True)


@app.command("list")
def list_alerts(
    name: Annotated[str | None, Argument(help="Only this model's.")] = None,
    status: Annotated[AlertStatus | None, Option(help="Only these.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """The alerts, newest first."""
    with connect() as registry:
        _print_alerts(list(every_item(registry.alerts.list, name, status=status)), as_json)


@app.command()
def acknowledge(
    alert_id: Annotated[int, Argument(metavar="ID", help="The alert's number.")], reason: ReasonFlag
) -> None:
    """Say that an alert has been looked at, and what was decided."""
    with connect() as registry:
        print(f"Alert {registry.alerts.acknowledge(alert_id, reason=reason).id} is acknowledged")


@app.command()
def check(as_json: JsonFlag = False) -> None:
    """Run every check now, as servers do on a schedule, and list the alerts that are new."""
    with connect() as registry:
        _print_alerts(registry.alerts.check().items, as_json)


def _print_alerts(alerts: list[Alert], as_json: bool) -> None:
    if as_json:
        print_json(alerts)
        return
    rows = [(each.id, each.status, each.kind, each.raised_at, each.cleared_at, each.message) for each in alerts]
    print_table(("ID", "STATUS", "KIND", "RAISED", "CLEARED", "MESSAGE"), rows)
