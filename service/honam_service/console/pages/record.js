// One recorded decision, and its notice.

import { go, link, nameOf, useView, versionLink } from "../lib/address.js";
import { download, route, save, send } from "../lib/api.js";
import { Card, facts, Needs, note, version as versionAnchor, warning } from "../lib/elements.js";
import { cell, prediction, time } from "../lib/format.js";
import { Form, faultIn } from "../lib/forms.js";
import { html, useRef, useState } from "../lib/preact.js";
import { Loaded, useAction, useGet, useList } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { startCase } from "./case.js";
import { ModelField } from "./choices.js";
import { Explanation, inBrief, isFavourable, REFERENCES, Verdict } from "./decision.js";
import { HistoryTable } from "./history.js";
import { Recourse } from "./recourse.js";

function replayed(replay, record) {
  if (replay.error) return warning(`It could not be recomputed. ${replay.error.message}`);
  if (replay.matches) return note(`It matches: ${replay.model} gives the same prediction, reasons and numbers.`);
  const [now, then] = [replay.result, record.result].map((result) => inBrief(result, record));
  if (replay.model === replay.recorded_model)
    return warning(`It does not match. It gives ${now}, and these differ: ${replay.differences.join(", ")}.`);
  const verdict = replay.flipped ? "The decision would change. " : "";
  return note(`${verdict}${replay.model} predicts ${now}, where ${record.model} predicted ${then}.`);
}

function Evidence({ record: { audit_id: auditId } }) {
  const action = useAction(() => download(route`audit/${auditId}/evidence`, {}, `evidence-${auditId}.zip`));
  return html`
    <${Card}
      title="Evidence"
      about="One file with this decision, its model, who approved that, and the proof that none was altered. Anyone who
        has the log's public key can check it without this server."
    >
      <${Needs} scope="read"><${Needs} scope="reports">
        <${Form} action=${action} submit="Download the evidence" isQuiet />
      <//><//>
    <//>
  `;
}

function Replay({ record }) {
  const [against, setAgainst] = useState("");
  const action = useAction(() =>
    send("POST", route`audit/${record.audit_id}/replay`, { body: { against: against.trim() || null } }),
  );
  return html`
    <${Card} title="Replay" about="Computes the decision again from its recorded inputs. Nothing is stored.">
      <${Form} action=${action} submit="Replay" isQuiet>
        <${ModelField}
          label="With the version"
          blank="The one that decided"
          only=${nameOf(record.model)}
          value=${against}
          onChange=${setAgainst}
          error=${faultIn(action, "unknown_model")}
        />
      <//>
      <div aria-live="polite">${action.data && replayed(action.data, record)}</div>
    <//>
  `;
}

function Plans({ record, onTry }) {
  const draw = (version) => html`<${Recourse} version=${version} row=${record.inputs} onTry=${onTry} />`;
  return html`<${Loaded} request=${useGet(route`models/${record.model}`)}>${draw}<//>`;
}

function Record({ record }) {
  const { result, rule, shadow, audit_id: auditId } = record;
  const shadowPrediction = shadow && prediction({ ...result, prediction: shadow.prediction });
  const values = new Map(Object.entries(record.named_inputs));
  const [outcome] = record.outcomes;
  const after = outcome?.duration == null ? "" : `, after a follow-up of ${outcome.duration}`;
  const about = facts([
    ["Decided", time(record.time)],
    ["Version", may("read") ? versionAnchor(record.model) : record.model],
    ["Caller's id", record.id],
    ["Caller's key", record.key_name],
    ["Came by", record.source],
    ["Reasons compare with", result.reasons && REFERENCES.get(record.options.reference)],
    ["What happened later", outcome && `${outcome.outcome ?? "Withdrawn"}${after}, as reported ${time(outcome.time)}`],
    ["In the shadow, told to nobody", shadow && `${shadow.model} predicted ${shadowPrediction}`],
    ["Audit id", html`<code>${auditId}</code>`],
    ["Computed by", `HONAM ${record.release}`],
  ]);
  const canTry = may("read") && may("predict");
  const tryWith = (changes) => {
    startCase(nameOf(record.model), values, changes);
    go(versionLink(record.model, "case"));
  };
  const saveRecord = () => save(new Blob([JSON.stringify(record, null, 2)]), `decision-${auditId}.json`);
  return html`
    <h1>Decision ${record.id ?? auditId}</h1>
    ${record.source === "simulated" && note("The demo simulated this decision. It is about no real person.")}
    <div class="row">
      <a class="button" href=${link(["audit", auditId, "notice"])}>Notice to print</a>
      <a href=${link(["audit", auditId, "notice"], { copy: "file" })}>File copy</a>
      <button class="quiet" onClick=${saveRecord}>Download the record</button>
      ${canTry && html`<button class="quiet" onClick=${() => tryWith([])}>Try as a what-if</button>`}
      ${may("admin") && html`<a href=${link(["erase"], { decision: auditId })}>Erase this person</a>`}
    </div>
    <${Card}><${Verdict} result=${result} model=${record} warnings=${record.warnings} /><//>
    <div class="beside">
      <div class="stack">
        <${Card} title="Record">${about}<//>
        <${Card} title="Inputs, as sent">
          ${facts(Object.entries(record.inputs).map(([name, value]) => [name, cell(value)]))}
        <//>
      </div>
      <div class="stack">
        <${Explanation}
          result=${result}
          model=${record}
          warnings=${record.warnings}
          reference=${record.options.reference}
          values=${values}
        />
        ${canTry && isFavourable(result, rule) === false && html`<${Plans} record=${record} onTry=${tryWith} />`}
        <${Replay} record=${record} />
        <${Evidence} record=${record} />
      </div>
    </div>
    <${Card} title="Who had made and approved this version">
      ${(record.was_promoted ? note : warning)(`Approval: ${record.approval}`)}
      <${HistoryTable} events=${record.history} />
    <//>
  `;
}

export const RecordPage = ({ auditId }) => html`
  <${Loaded} request=${useGet(route`audit/${auditId}`)}>
    ${(record) => html`<${Record} record=${record} />`}
  <//>
`;

/** Where to word a reason that keeps a notice from going out: on the deciding version's latest rewording. */
function WayToWording({ auditId }) {
  const model = useGet(route`audit/${auditId}`).data?.model;
  const canWord = model && ["read", "develop"].every((scope) => may(scope, nameOf(model)));
  const family = useList(canWord && "models", { name: model && nameOf(model) }).data;
  if (!family) return null;
  const alike = [model];
  for (const { id, origin, parent } of family) if (origin === "reworded" && alike.includes(parent)) alike.push(id);
  return html`<p><a href=${versionLink(alike.at(-1), "wording")}>Write the missing wording</a></p>`;
}

export function NoticePage({ auditId }) {
  const frame = useRef();
  const view = useView();
  const isFileCopy = view.get("copy") === "file";
  const request = useGet(route`audit/${auditId}/notice`, { copy: isFileCopy ? "file" : null }, { read: "text" });
  const fileName = `${isFileCopy ? "file-copy" : "notice"}-${auditId}.html`;
  // The frame may run no script. It shares this page's origin only so that this page can print it.
  const draw = (page) => html`
    <div class="row">
      <button onClick=${() => frame.current.contentWindow.print()}>Print</button>
      <button class="quiet" onClick=${() => save(new Blob([page], { type: "text/html" }), fileName)}>
        Download the notice
      </button>
    </div>
    <iframe title="Decision notice" sandbox="allow-same-origin allow-modals" srcdoc=${page} ref=${frame} />
  `;
  return html`
    <h1>${isFileCopy ? "File copy, for internal use" : "Customer's copy"}</h1>
    <div class="row">
      <a href=${link(["audit", auditId])}>Back to the record</a>
      <a href=${view.href({ copy: isFileCopy ? null : "file" })}>${isFileCopy ? "Customer's copy" : "File copy"}</a>
    </div>
    <${Loaded} key=${fileName} request=${request}>${draw}<//>
    ${request.error?.code === "unworded_reason" && html`<${WayToWording} auditId=${auditId} />`}
  `;
}
