// The inbox of requests for approval, and a name's protection.

import { link } from "../lib/address.js";
import { route, send } from "../lib/api.js";
import { Card, muted, Table, tag } from "../lib/elements.js";
import { time, titled } from "../lib/format.js";
import { Form, reasonField, SelectField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useGet, useList } from "../lib/requests.js";
import { may, refresh, session } from "../lib/session.js";

const people = (number) => (number === 1 ? "1 other person" : `${number} other people`);

export const requestLink = ({ id, summary }) =>
  html`<a href=${link(["requests", id])}>Request ${id}, to ${summary}</a>`;

export function statusTag({ status, approvals, needed }) {
  const words = status === "open" ? `Waiting for ${needed - approvals.length}` : status;
  return tag(titled(words), !["open", "approved"].includes(status));
}

function RequestTable({ title, requests, empty }) {
  const rows = requests.map((each) => [
    requestLink(each),
    statusTag(each),
    each.asked.who,
    time(each.asked.time),
    each.asked.reason,
  ]);
  const table = html`<${Table} label=${title} headers=${["Request", "Status", "Asked by", "When", "Why"]} rows=${rows} first=${10} />`;
  return (rows.length > 0 || empty) && html`<${Card} title=${title}>${rows.length ? table : muted(empty)}<//>`;
}

export function RequestsPage() {
  const draw = (all) => {
    const open = all.filter(({ status }) => status === "open");
    return html`
      <${RequestTable} title="For you to approve" requests=${open.filter((each) => !each.obstacle)} empty="Nothing waits for you." />
      <${RequestTable} title="Waiting for others" requests=${open.filter((each) => each.obstacle)} />
      <${RequestTable} title="Closed" requests=${all.filter(({ status }) => status !== "open")} />
    `;
  };
  return html`
    <h1>Requests</h1>
    <${Loaded} request=${useList("requests")}>${draw}<//>
  `;
}

function ProtectionForm({ protection: { name, approvals, is_permanent: isPermanent }, onAsked }) {
  const [wanted, setWanted] = useState(String(approvals || 1));
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    const body = { approvals: Number(wanted), reason };
    onAsked((await send("PUT", route`models/${name}/protection`, { body })).request);
    session.set({ access: { ...session.get().access, has_protection: true } });
    refresh();
  });
  const options = [...(approvals && !isPermanent ? [[0, "Nobody"]] : []), ...[1, 2, 3].map((n) => [n, people(n)])];
  return html`
    <details>
      <summary>${approvals ? "Change the protection" : `Protect ${name}`}</summary>
      <${Form} action=${action} submit=${Number(wanted) < approvals ? "Ask for less protection" : "Protect"} isQuiet>
        <${SelectField}
          label="Who must approve a promotion"
          hint="More takes effect at once. Fewer needs approval."
          options=${options}
          value=${wanted}
          onChange=${setWanted}
        />
        ${reasonField("Reason to change the protection", action, reason, setReason)}
      <//>
    </details>
  `;
}

/** Someone who works alone, with no sign-on and no protected name, is shown none of this. */
export function Protection({ name }) {
  const { sign_on: hasSignOn, has_protection: hasProtection } = session.use().access;
  const [asked, setAsked] = useState(null);
  const request = useGet((hasSignOn || hasProtection) && route`models/${name}/protection`);
  const draw = (protection) => html`
    <${Card} title="Protection">
      <p>
        ${
          protection.approvals
            ? `A promotion of ${name} needs the approval of ${people(protection.approvals)}.`
            : `${name} is not protected, so one approver can promote any version.`
        }
      </p>
      ${protection.inherited.map((number) => muted(`${name}@${number} was serving when protection began, so it may go on.`))}
      ${asked && html`<p class="note" role="status">${requestLink(asked)}, waits for approval.</p>`}
      ${may("admin") && html`<${ProtectionForm} key=${protection.approvals} protection=${protection} onAsked=${setAsked} />`}
    <//>
  `;
  return (hasSignOn || hasProtection) && html`<${Loaded} request=${request}>${draw}<//>`;
}
