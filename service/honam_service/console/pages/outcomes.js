import { versionLink } from "../lib/address.js";
import { Fault, route } from "../lib/api.js";
import { Card, note, warning } from "../lib/elements.js";
import { FileForm, findColumn, useColumns, useSending, useUpload } from "../lib/files.js";
import { count } from "../lib/format.js";
import { SelectField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { may, refresh } from "../lib/session.js";

const ID_KINDS = [
  ["own", "Your own, sent with each case"],
  ["audit", "Audit ids, given with each decision"],
];
const STORED = {
  added: ["new outcome is stored", "new outcomes are stored"],
  extended: ["case is now followed for longer", "cases are now followed for longer"],
  corrected: [
    "outcome replaces a different one, which stays on record",
    "outcomes replace different ones, which stay on record",
  ],
  unchanged: ["outcome was stored already", "outcomes were stored already"],
};

function Stored({ answer: { counts, notes, warning: caution }, version }) {
  const sentences = Object.entries(STORED)
    .filter(([key]) => counts[key])
    .map(([key, [one, several]]) => `${count(counts[key])} ${counts[key] === 1 ? one : several}.`);
  const isChanged = counts.added + counts.extended + counts.corrected > 0;
  return html`
    <${Card} title="What became of the outcomes">
      <p>${[...(isChanged ? [] : ["Nothing has changed."]), ...sentences].join(" ")}</p>
      ${caution && warning(caution)} ${notes.map(note)}
      ${may("reports") && html`<p><a href=${versionLink(version.id, "performance")}>See the performance of ${version.id}</a></p>`}
    <//>
  `;
}

function usualColumns(columns, target) {
  const named = findColumn(columns, target.name, "outcome");
  const duration = target.duration && findColumn(columns, target.duration, "duration");
  const others = columns.filter((name) => name !== named && name !== duration);
  const id =
    findColumn(others, "audit_id", "audit id", "id") ?? others.find((name) => /(\b|_)id$/i.test(name)) ?? others[0];
  const rest = others.filter((name) => name !== id);
  // A wrong guess at labels is refused, but any column of numbers would pass for amounts.
  const guess = target.classes.length || rest.length === 1 ? rest.at(-1) : undefined;
  return { id, outcome: named ?? guess, duration };
}

export function OutcomesPage({ version }) {
  const { name, target } = version;
  const path = route`outcomes/${name}/file`;
  const upload = useUpload(path);
  const columns = upload.columns.data?.columns ?? [];
  const [chosen, columnField] = useColumns(columns, usualColumns(columns, target));
  const [statedKind, setKind] = useState();
  const kind = statedKind ?? (/^audit.?id$/i.test(chosen.id) ? "audit" : "own");
  const action = useSending(upload, async (sendFile) => {
    const absent = ["id", "outcome", target.duration && "duration"].find((key) => key && !chosen[key]);
    if (absent) throw new Fault(`Choose the column of ${absent}s.`);
    const answer = await sendFile(path, { ...chosen, are_audit_ids: kind === "audit" });
    refresh();
    return answer;
  });
  const column = (key, label, hint) => columnField(key, { label, hint, none: !chosen[key] && "Choose a column" });
  const values = target.classes.length ? target.classes.map((label) => `“${label}”`).join(" or ") : "an amount";
  return html`
    <${Card}
      title="Outcomes for ${name}"
      about="Each outcome goes to whichever version made the decision. A file with a fault stores nothing, and sending one twice does no harm."
    >
      <${FileForm} upload=${upload} action=${action} hint="A row for each case, with its id and its outcome." submit="Send">
        ${column("id", "Column of ids")}
        <${SelectField} label="Kind of id" options=${ID_KINDS} value=${kind} onChange=${setKind} />
        ${column("outcome", "Column of outcomes", `Each is ${values}. A row with none is left out.`)}
        ${target.duration && column("duration", "Column of durations", `The time since the decision, as “${target.duration}” was in training.`)}
      <//>
    <//>
    <div role="status">${action.data && html`<${Stored} answer=${action.data} version=${version} />`}</div>
  `;
}
