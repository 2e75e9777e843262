// What the server's checks have found, and the way to acknowledge it.

import { versionLink } from "../lib/address.js";
import { route, send } from "../lib/api.js";
import { Card, muted, Table } from "../lib/elements.js";
import { time } from "../lib/format.js";
import { Form, reasonField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useList } from "../lib/requests.js";
import { may, refresh } from "../lib/session.js";

// Each kind's title, and the screen that says more.
const KINDS = {
  drift: ["Drift", "drift"],
  performance: ["Worse performance", "performance"],
  group_ratio: ["A group is approved less", "performance"],
  refused_inputs: ["Refused inputs"],
  log: ["The log's proof"],
  canary: ["A canary stopped itself", "rollout"],
};

const titleOf = ({ id, kind, name }) => `Alert ${id}: ${KINDS[kind][0]}${name ? `, for ${name}` : ""}`;

function OpenAlert({ alert }) {
  const { id, kind, name, model, cleared_at: cleared } = alert;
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
    <${Card} title=${titleOf(alert)} about="Raised ${time(alert.raised_at)}.${since}">
      <p>${alert.message}</p>
      ${model && may("read", name) && html`<p><a href=${versionLink(model, KINDS[kind][1])}>See the report</a></p>`}
      ${may("approve", name ?? "*") ? form : muted("Acknowledging it needs the “approve” scope.")}
    <//>
  `;
}

export function AlertsPage() {
  const draw = (all) => {
    const open = all.filter(({ status }) => status === "open");
    const rows = all
      .filter(({ status }) => status !== "open")
      .map((each) => [titleOf(each), each.message, time(each.acknowledged_at), each.acknowledged_by, each.reason]);
    const headers = ["Alert", "What was found", "Acknowledged", "By", "Why"];
    return html`
      ${!open.length && html`<${Card} title="No alert is open" about="The server checks drift, performance, group ratios, refused inputs and the log." />`}
      ${open.map((alert) => html`<${OpenAlert} key=${alert.id} alert=${alert} />`)}
      ${rows.length > 0 && html`<${Card} title="Acknowledged"><${Table} label="Acknowledged" headers=${headers} rows=${rows} first=${10} /><//>`}
    `;
  };
  return html`
    <h1>Alerts</h1>
    <${Loaded} request=${useList("alerts")}>${draw}<//>
  `;
}
