// Whether the sealed log still proves what is stored, and the files that let others check it.

import { download, Fault, save, send } from "../lib/api.js";
import { Card, figures, muted, note, Table } from "../lib/elements.js";
import { count, counted, time, titled } from "../lib/format.js";
import { FileField, Form, faultIn } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { useAction } from "../lib/requests.js";
import { refresh } from "../lib/session.js";

const MAX_FILE_BYTES = { checkpoint: 10_000, public_key: 1000 };
const VERIFY = `Every decision, outcome and change is sealed soon after it is stored. This checks each against its seal,
  and changes none. A million decisions take about 20 seconds.`;
const KEEP = `A checkpoint is a signed summary of the log so far. Keep one where the database's administrators cannot
  reach, and it will later show if the log was cut short or written anew. The public key checks checkpoints and evidence.`;

function textOf(file, field) {
  if (file?.size > MAX_FILE_BYTES[field]) throw new Fault("That file is too large to be the right one.", { field });
  return file?.text();
}

function Findings({ found }) {
  const { problems, problem_count: problemCount, intact } = found;
  const rows = problems.map(({ fault, message }) => [titled(fault), message]);
  return html`
    <p class=${problemCount ? "error" : "note"} role="status">
      ${
        problemCount
          ? `The log does not verify. It has ${counted(problemCount, "problem")}.`
          : `The log verifies. Nothing that was sealed by ${time(found.until)} has been altered or has gone missing.`
      }
    </p>
    ${rows.length > 0 && html`<${Table} label="Problems" headers=${["Fault", "What was found"]} rows=${rows} first=${25} />`}
    ${figures([
      ["Decisions intact", count(intact.decision ?? 0)],
      ["Outcomes intact", count(intact.outcome ?? 0)],
      ["Versions and changes intact", count((intact.version ?? 0) + (intact.event ?? 0))],
      ["Erased on request", count(found.erased)],
      ["Deleted for their age", count(found.pruned)],
      ["Too new to be checked", count(found.unsealed)],
    ])}
    ${found.notes.map(note)}
  `;
}

function Verify() {
  const [files, setFiles] = useState({});
  const action = useAction(async () => {
    const body = {};
    for (const [field, file] of Object.entries(files)) body[field] = await textOf(file, field);
    const found = await send("POST", "audit/verify", { body, isSlow: true });
    const { faults } = await send("GET", "log-status");
    if (found.problem_count > 0 !== faults.length > 0) {
      // What was found must be shown, even where no alert can be stored.
      await send("POST", "audit/check", { isSlow: true }).then(refresh, () => {});
    }
    return found;
  });
  const fileField = (field, label, hint) => html`
    <${FileField}
      label=${label}
      hint=${hint}
      error=${faultIn(action, field)}
      onChange=${(file) => setFiles({ ...files, [field]: file })}
    />
  `;
  return html`
    <${Card} title="Check it now" about=${VERIFY}>
      <${Form} action=${action} submit="Verify the log">
        <div class="row">
          ${fileField("checkpoint", "An earlier checkpoint", "Optional. The log must still hold all that it covers.")}
          ${fileField("public_key", "The public key", "Optional. The log must be signed by it, or by its successor.")}
        </div>
      <//>
      ${action.data && html`<${Findings} found=${action.data} />`}
    <//>
  `;
}

function Keep() {
  const checkpoint = useAction(async () => {
    const head = await send("POST", "audit/checkpoint", { isSlow: true });
    save(new Blob([head.text]), `checkpoint-${head.time.slice(0, 10)}.txt`);
    return head;
  });
  const key = useAction(() => download("audit/public-key", {}, "public-key.txt"));
  return html`
    <${Card} title="Files to keep" about=${KEEP}>
      <div class="row">
        <${Form} action=${checkpoint} submit="Download a checkpoint" isQuiet />
        <${Form} action=${key} submit="Download the public key" isQuiet />
      </div>
      ${checkpoint.data && muted(`It covers the log as it stood at ${time(checkpoint.data.time)}.`)}
    <//>
  `;
}

export const LogPage = () => html`
  <h1>Verify the log</h1>
  <${Verify} />
  <${Keep} />
`;
