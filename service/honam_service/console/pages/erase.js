// Erasing one person: first what would go, and then, with a reason, doing it.

import { nameOf, useView } from "../lib/address.js";
import { Fault, route, send } from "../lib/api.js";
import { Card, muted, Needs, note } from "../lib/elements.js";
import { counted } from "../lib/format.js";
import { Form, faultIn, SelectField, TextField, useConsent } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useGet, usePost } from "../lib/requests.js";

const ABOUT = `This deletes a person's recorded decisions and their outcomes for good. The log still verifies, and the
  history keeps who did it and why, but not whose they were.`;
const ALL = "*";
const SEVERAL = "Ids are their callers' own, so under different models the same id may be different people.";

const erase = (body) => send("POST", "audit/erase", { body, isSlow: true });
const inWords = ({ records, outcomes, models }) =>
  `${counted(records, "decision")} and ${counted(outcomes, "outcome")}, under ${models.join(" and ")}`;

/** `chosen` has an `id` or an `audit_id`, and a `model` or `all_models`. */
function Confirmation({ chosen, onErased }) {
  const [reason, setReason] = useState("");
  const [consentBox, requireConsent] = useConsent("I understand that this cannot be undone");
  const action = useAction(async () => {
    requireConsent();
    onErased(await erase({ ...chosen, reason: reason || " " }));
  });
  const draw = (found) => html`
    <p class="warning" role="status">This would erase ${inWords(found)}.</p>
    <${Form} action=${action} submit="Erase for good">
      <${TextField}
        label="Reason to erase"
        hint="It stays in the history, so it must not name the person."
        value=${reason}
        onChange=${setReason}
        error=${faultIn(action, "reason")}
      />
      ${consentBox(action)}
    <//>
  `;
  const request = usePost("audit/erase", { ...chosen, dry_run: true }, { isSlow: true });
  return html`<${Loaded} request=${request}>${draw}<//>`;
}

/** Of several `models`, none is assumed, unless the person came from a decision of the `usual` one. */
function ChoiceOfModel({ whose, models, usual, onErased }) {
  const [model, setModel] = useState(models.length === 1 ? models[0] : models.includes(usual) ? usual : "");
  const chosen = { ...whose, ...(model === ALL ? { all_models: true } : { model }) };
  const options = [["", "Choose one"], ...models, [ALL, "All of these"]];
  return html`
    ${models.length > 1 && html`<div class="row"><${SelectField} label="Under the model" hint=${SEVERAL} options=${options} value=${model} onChange=${setModel} /></div>`}
    ${model && html`<${Confirmation} key=${model} chosen=${chosen} onErased=${onErased} />`}
  `;
}

/** A `record` that has no caller's id can only be erased alone. */
function Erase({ record }) {
  const [id, setId] = useState(String(record?.id ?? ""));
  const [erased, setErased] = useState(null);
  const isAlone = record && record.id == null;
  const search = useAction(async () => {
    setErased(null);
    if (!isAlone && !id.trim()) throw new Fault("Write the person's id.", { field: "id" });
    const whose = isAlone ? { audit_id: record.audit_id } : { id: id === record?.id ? id : id.trim() };
    return { whose, ...(await erase({ ...whose, all_models: true, dry_run: true })) };
  });
  const usual = record && id === String(record.id) && nameOf(record.model);
  const found = !erased && search.data;
  const idField = html`
    <${TextField} label="Caller's id" hint="As it was sent with their case" value=${id} onChange=${setId} error=${faultIn(search, "id")} />
  `;
  return html`
    <${Card} about=${ABOUT}>
      <${Form} action=${search} submit="Find their decisions" isQuiet>
        ${isAlone ? muted("This decision came with no id, so only it can be found.") : idField}
      <//>
      ${found?.records === 0 && note("No recorded decision has that id. Check its zeros, spaces and letter case.")}
      ${found?.records > 0 && html`<${ChoiceOfModel} whose=${found.whose} models=${found.models} usual=${usual} onErased=${setErased} />`}
      ${
        erased &&
        html`<p class="note" role="status">
          Erased ${inWords(erased)}. Backups, downloads and evidence files that were made before still hold them.
        </p>`
      }
    <//>
  `;
}

export function ErasePage() {
  const auditId = useView().get("decision");
  const request = useGet(auditId && route`audit/${auditId}`);
  const draw = (record) => html`<${Erase} record=${record} />`;
  return html`
    <h1>Erase a person</h1>
    <${Needs} scope="admin">${auditId ? html`<${Loaded} request=${request}>${draw}<//>` : draw(null)}<//>
  `;
}
