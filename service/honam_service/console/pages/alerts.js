// What the server's checks have found, and the way to acknowledge it.

import { versionLink } from "../lib/address.js";
import { route, send } from "../lib/api.js";
import { daysAgo } from "../lib/dates.js";
import { anchor, Card, muted, Table, tag } from "../lib/elements.js";
import { time } from "../lib/format.js";
import { Form, reasonField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useList } from "../lib/requests.js";
import { may, refresh } from "../lib/session.js";

const DRIFT_DAYS = 30;
// Each kind's title, and the screen that says more.
const KINDS = {
  drift: ["Drift", "drift"],
  performance: ["Worse performance", "performance"],
  group_ratio: ["A group fares worse", "performance"],
  refused_inputs: ["Refused inputs"],
  log: ["The log's proof"],
  canary: ["A canary stopped itself", "rollout"],
};

export const alertTitle = ({ id, kind, name }) => `Alert ${id}: ${KINDS[kind][0]}${name ? `, for ${name}` : ""}`;

/** A tag for each kind of alert whose cause still holds for a version. It leads to the screen that says more. */
export function alertTags(alerts, id) {
  const standing = alerts.filter((each) => each.model === id && !each.cleared_at);
  const byKind = Map.groupBy(standing, (each) => each.kind);
  return [...byKind].map(([kind, [latest]]) => anchor(reportLink(latest), tag(KINDS[kind][0], true)));
}

/** Drift is checked over the days before an alert, and a longer span could hide it. */
function reportLink({ model, kind, raised_at: raised }) {
  const from = kind === "drift" ? daysAgo(DRIFT_DAYS, Date.parse(raised)) : null;
  return versionLink(model, KINDS[kind][1], { from });
}

function OpenAlert({ alert }) {
  const { id, name, model, cleared_at: cleared } = alert;
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    await send("POST", route`alerts/${id}/acknowledge`, { body: { reason } });
    refresh();
  });
  const form = html`
    <${Form} action=${action} submit="Acknowledge alert ${id}" isQuiet>
      ${reasonField(`What was decided about alert ${id}`, action, reason, setReason)}
    <//>
  `;
  const since = cleared ? ` A check at ${time(cleared)} no longer found it.` : "";
  return html`
    <${Card} title=${alertTitle(alert)} about="Raised ${time(alert.raised_at)}.${since}">
      <p>${alert.message}</p>
      ${model && may("read", name) && html`<p><a href=${reportLink(alert)}>See the report</a></p>`}
      ${may("approve", name ?? "*") ? form : muted("Acknowledging it needs the “approve” scope.")}
    <//>
  `;
}

export function AlertsPage() {
  const draw = (all) => {
    const open = all.filter(({ status }) => status === "open");
    const rows = all
      .filter(({ status }) => status !== "open")
      .map((each) => [alertTitle(each), each.message, time(each.acknowledged_at), each.acknowledged_by, each.reason]);
    const headers = ["Alert", "What was found", "Acknowledged", "By", "Why"];
    return html`
      ${!open.length && html`<${Card} title="No alert is open" about="The server keeps checking for drift, worse performance, a group that fares worse, refused inputs and changes to the log." />`}
      ${open.map((alert) => html`<${OpenAlert} key=${alert.id} alert=${alert} />`)}
      ${rows.length > 0 && html`<${Card} title="Acknowledged"><${Table} label="Acknowledged" headers=${headers} rows=${rows} first=${10} /><//>`}
    `;
  };
  return html`
    <h1>Alerts</h1>
    <${Loaded} request=${useList("alerts")}>${draw}<//>
  `;
}
