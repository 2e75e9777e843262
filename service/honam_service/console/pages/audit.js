import { go, link, useView } from "../lib/address.js";
import { download } from "../lib/api.js";
import { useDates } from "../lib/dates.js";
import { Card, Table } from "../lib/elements.js";
import { prediction, time } from "../lib/format.js";
import { Form, faultIn, TextField } from "../lib/forms.js";
import { html, useEffect } from "../lib/preact.js";
import { Loaded, useAction, useGet } from "../lib/requests.js";
import { ModelField } from "./choices.js";

const PAGE_SIZE = 25;
const PAUSE_MS = 250;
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
  const action = useAction(() => download("audit/export", filters, "decisions.csv"));
  return html`<${Form} action=${action} submit="Download every match as CSV" isQuiet />`;
}

export function AuditPage() {
  const view = useView();
  const [dates, span] = useDates({ cursor: null });
  const filters = { id: view.get("id").trim(), model: view.get("model").trim(), ...span };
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
        <${Card} title="No decisions found" about="Decisions are recorded by /explain. An id must match exactly." />
      `;
    const rows = items.map((record) => [
      html`<a href=${link(["audit", record.audit_id])}>${time(record.time)}</a>`,
      record.id,
      record.model,
      record.source === "damaged" ? "Damaged" : prediction(record.result),
      record.source === "simulated" ? "Simulated" : record.key_name,
    ]);
    return html`
      <${Card}>
        <${Pages} cursors=${cursors} next=${next} />
        <${Table}
          label="Decisions"
          headers=${["Decided", "Caller's id", "Version", "Prediction", "Key"]}
          rows=${rows}
        />
        <${Download} filters=${filters} />
      <//>
    `;
  };
  const filter = (name) => ({ value: view.get(name), onChange: (value) => view.type({ [name]: value, cursor: null }) });
  return html`
    <h1>Audit</h1>
    <div class="row">
      <${TextField} label="Id" hint="The caller's, or an audit id" ...${filter("id")} />
      <${ModelField}
        label="Model"
        blank="Every model"
        withNames
        error=${faultIn(request, "unknown_model")}
        ...${filter("model")}
      />
      ${dates}
    </div>
    <${Loaded} request=${request}>${draw}<//>
  `;
}
