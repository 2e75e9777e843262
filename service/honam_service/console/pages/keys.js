// The API keys that this person may manage.

import { Fault, route, send } from "../lib/api.js";
import { Card, muted, Table, tag } from "../lib/elements.js";
import { time } from "../lib/format.js";
import { CheckList, Form, faultIn, readNumber, TextField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Failure, Loaded, useAction, useGet } from "../lib/requests.js";
import { may, refresh, SCOPES, session } from "../lib/session.js";

const HEADERS = ["Key", "Scopes", "Models", "Owner", "Expires", "Last used", "To end it"];

function Revocation({ name, made }) {
  const [isAsked, setAsked] = useState(false);
  const action = useAction(async () => {
    await send("DELETE", route`keys/${name}`);
    refresh();
  });
  if (!isAsked)
    return html`<button class="link" aria-label="Revoke ${name}" onClick=${() => setAsked(true)}>Revoke</button>`;
  return html`
    <button class="quiet" onClick=${action.run}>Revoke ${name} for good</button>
    ${name === session.get().access.key && html`<div class="fault">You are signed in with it.</div>`}
    ${made.length > 0 && html`<div class="fault">${made.map((key) => key.name).join(", ")} will go too.</div>`}
    ${action.error && html`<${Failure} request=${action} />`}
  `;
}

function keyRow(key, _, all) {
  const made = all.filter((other) => other.parent === key.name && !other.revoked_at);
  const hasExpired = key.expires_at && new Date(key.expires_at) <= Date.now();
  const ended = key.revoked_at ? "Revoked" : hasExpired && "Expired";
  return [
    key.name,
    key.scopes.join(", "),
    key.models.includes("*") ? "All" : key.models.join(", "),
    html`${key.owner}<div class="muted">Issued by ${key.issued_by}${key.parent && `, through ${key.parent}`}</div>`,
    key.expires_at ? time(key.expires_at) : "Never",
    key.last_used_at ? time(key.last_used_at) : "No use recorded",
    ended ? tag(ended, true) : html`<${Revocation} key=${key.name} name=${key.name} made=${made} />`,
  ];
}

function NewKey({ onMade }) {
  const blank = { name: "", scopes: [], models: "", days: "90", owner: "" };
  const [typed, setTyped] = useState(blank);
  const isAdmin = may("admin");
  const action = useAction(async () => {
    if (!typed.scopes.length) throw new Fault("Tick at least one scope.");
    const patterns = typed.models.split(/[\s,]+/).filter(Boolean);
    const body = {
      name: typed.name.trim(),
      scopes: typed.scopes,
      models: patterns.length ? patterns : null,
      expires_in_days: typed.days.trim() ? readNumber(typed.days, "expires") : null,
      owner: typed.owner.trim() || null,
    };
    onMade(await send("POST", "keys", { body }));
    setTyped(blank);
    refresh();
  });
  const change = (name) => (value) => setTyped({ ...typed, [name]: value });
  const text = (name, label, hint, ...faults) =>
    html`<${TextField} label=${label} hint=${hint} value=${typed[name]} onChange=${change(name)} error=${faultIn(action, name, ...faults)} />`;
  const choices = Object.entries(SCOPES)
    .filter(([scope]) => isAdmin || may(scope))
    .map(([scope, hint]) => ({ value: scope, label: scope, hint: `To ${hint}` }));
  return html`
    <${Card} title="Make a key">
      <${Form} action=${action} submit="Make the key">
        ${text("name", "Name", "The history and the audit log cite it, as in loan-app.", "key_exists")}
        <${CheckList} label="Scopes" choices=${choices} chosen=${typed.scopes} onChange=${change("scopes")} />
        ${text("models", "Models", "Such as credit*, where * stands for any text. Leave it empty for all of yours.")}
        ${text("days", "Days until it expires", isAdmin ? "Leave it empty for never." : "90 at most.", "expires")}
        ${isAdmin && text("owner", "Owner", "Their sign-on name. Leave it empty if the key is your own.")}
      <//>
    <//>
  `;
}

export function KeysPage() {
  const [made, setMade] = useState(null);
  const request = useGet("keys");
  const draw = ({ items }) => html`
    <${Card}>
      ${items.length ? html`<${Table} label="Keys" headers=${HEADERS} rows=${items.toReversed().map(keyRow)} />` : muted("You have no keys.")}
    <//>
  `;
  return html`
    <h1>Keys</h1>
    <${Loaded} request=${request}>${draw}<//>
    ${!request.error && html`<${NewKey} onMade=${setMade} />`}
    ${
      made &&
      html`<p class="note" role="status">Copy the key ${made.name} now. It is never shown again.<br /><code>${made.secret}</code></p>`
    }
  `;
}
