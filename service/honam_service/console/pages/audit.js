import { go, link, useView } from "../lib/address.js";
import { download } from "../lib/api.js";
import { useDates } from "../lib/dates.js";
import { Card, muted, Table } from "../lib/elements.js";
import { prediction, time } from "../lib/format.js";
import { Form, faultIn, SelectField, TextField } from "../lib/forms.js";
import { html, useEffect } from "../lib/preact.js";
import { Loaded, useAction, useGet } from "../lib/requests.js";
import { may, mayForAll } from "../lib/session.js";
import { Tabs } from "../lib/tabs.js";
import { ModelField } from "./choices.js";
import { decisionWord } from "./decision.js";
import { ErasePage } from "./erase.js";
import { LogPage } from "./log.js";
import { NoticePage, RecordPage } from "./record.js";

const PAGE_SIZE = 25;
const PAUSE_MS = 250;
const DECISIONS = [
  ["", "Any"],
  ["favourable", "Favourable"],
  ["unfavourable", "Unfavourable"],
];
const NONE_FOUND = "A decision is recorded when a caller asks for it with its explanation.";
const AUDIT_ID = /^[0-9a-f]{32}$/;

/** The address holds the cursor of each page so far, so that Newer can go back. */
function Pages({ cursors, next }) {
  const view = useView();
  // The second click of a double click would land on the next page's link.
  const onClick = (event) => event.detail > 1 && event.preventDefault();
  const step = (text, cursor) => html`<a href=${view.href({ cursor })} onClick=${onClick}>${text}</a>`;
  return html`
    <div class="pages">
      <span>${cursors.length > 0 && step("Newer decisions", cursors.slice(0, -1))}</span>
      <span class="muted">Page ${cursors.length + 1}</span>
      <span>${next && step("Older decisions", [...cursors, next])}</span>
    </div>
  `;
}

function Download({ filters }) {
  const action = useAction(() => download("audit/export", { ...filters, flat: true }, "decisions.csv"));
  return html`<${Form} action=${action} submit="Download every match as CSV" isQuiet>
    ${muted("The file has a line for each decision, with its chance, its reasons and its inputs.")}
  <//>`;
}

function SearchPage() {
  const view = useView();
  const [dates, span] = useDates({ cursor: null });
  const filters = {
    id: view.get("id").trim(),
    model: view.get("model").trim(),
    decision: view.get("decision"),
    ...span,
  };
  const cursors = view.all("cursor");
  const request = useGet(
    span && "audit",
    { ...filters, limit: PAGE_SIZE, cursor: cursors.at(-1) },
    { pause: PAUSE_MS },
  );
  // A caller's id can look like an audit id, so it is tried as that first.
  const isAuditId = AUDIT_ID.test(filters.id) && request.data?.items.length === 0;
  useEffect(() => {
    if (isAuditId) go(link(["audit", filters.id]), { replace: true });
  }, [isAuditId]);

  const draw = ({ items, next }) => {
    if (!items.length)
      return html`
        <${Card} title="No decisions found" about=${NONE_FOUND}>
          ${filters.id && muted("An id must match exactly.")}
          ${filters.decision && muted("A version with no threshold, or no favourable outcome, makes neither kind of decision.")}
        <//>
      `;
    const rows = items.map((record) => [
      html`<a href=${link(["audit", record.audit_id])}>${time(record.time)}</a>`,
      record.id,
      record.model,
      record.decision && decisionWord(record.decision === "favourable"),
      record.source === "damaged" ? "Damaged" : prediction(record.result),
      record.source === "simulated" ? "Simulated" : record.key_name,
    ]);
    return html`
      <${Card}>
        <${Pages} cursors=${cursors} next=${next} />
        <${Table}
          label="Decisions"
          headers=${["Decided", "Caller's id", "Version", "Decision", "Prediction", "Key"]}
          rows=${rows}
        />
        <${Download} filters=${filters} />
      <//>
    `;
  };
  const filter = (name) => ({ value: view.get(name), onChange: (value) => view.type({ [name]: value, cursor: null }) });
  return html`
    <h1>Decisions</h1>
    <div class="row">
      <${TextField} label="Id" hint="The caller's, or an audit id" ...${filter("id")} />
      <${ModelField}
        label="Model"
        blank="Every model"
        withNames
        error=${faultIn(request, "unknown_model")}
        ...${filter("model")}
      />
      <${SelectField} label="Decision" options=${DECISIONS} ...${filter("decision")} />
      ${dates}
    </div>
    <${Loaded} request=${request}>${draw}<//>
  `;
}

export function DecisionsSection({ path: [section, id, tab] }) {
  const links = [
    ["audit", "Find decisions", true],
    ["log", "Verify the log", mayForAll("audit")],
    ["erase", "Erase a person", may("admin")],
  ]
    .filter(([, , isShown]) => isShown)
    .map(([name, title]) => ({ title, href: link([name]), isCurrent: name === section }));
  const OfRecord = tab === "notice" ? NoticePage : RecordPage;
  const Page = { audit: id ? OfRecord : SearchPage, log: LogPage, erase: ErasePage }[section];
  return html`
    ${links.length > 1 && html`<${Tabs} label="Decisions" kind="screens" links=${links} />`}
    <${Page} key=${id} auditId=${id} />
  `;
}
