import { route } from "../lib/api.js";
import { Card, note } from "../lib/elements.js";
import { FileForm, findColumn, useColumns, useSending, useUpload } from "../lib/files.js";
import { count } from "../lib/format.js";
import { CheckList, SelectField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { useList } from "../lib/requests.js";
import { Comparison } from "./compare.js";
import { DriftReport } from "./drift.js";
import { disparities, RATIO, ruleFor } from "./fairness.js";
import { PerformanceReport } from "./performance.js";

const REPORTS = {
  evaluate: ["Performance", "How well it predicts the file's outcomes, and how it treats each group."],
  fairness: ["Fairness", "How it treats each group. The file need not have outcomes."],
  drift: ["Drift", "How far the file's rows are from the training rows. The file need not have outcomes."],
  comparison: ["Comparison with another version", "Both versions, on the same rows."],
};

function Measured({ answer: { report, kind, rival, label }, version }) {
  const rule = ruleFor(version, label);
  if (kind === "evaluate")
    return html`<${PerformanceReport} report=${report} version=${version} label=${label} isOfFile />`;
  if (kind === "drift") return html`<${DriftReport} report=${report} version=${version} />`;
  if (kind === "fairness") {
    return html`
      <${Card} title="On ${count(report.rows)} rows of your file" about="${RATIO} These figures do not show that a model is fair or lawful.">
        ${report.notes.map(note)}
      <//>
      ${disparities(report, rule)}
    `;
  }
  const names = [rival, version.id];
  return html`<${Comparison} report=${report} rule=${rule} names=${names} noun="rows of your file" />`;
}

/** The ids of the versions that predict the same thing, with the likeliest to be wanted first. */
function useRivals(version, family) {
  const everyVersion = useList("models").data ?? [];
  const production = family.filter((each) => each.aliases.includes("production"));
  const alike = [...production, ...family.toReversed(), ...everyVersion].filter(
    (each) => each.id !== version.id && each.predicts === version.predicts && each.task === version.task,
  );
  return [...new Set(alike.map((each) => each.id))];
}

export function OwnFilePage({ version, family, label }) {
  const { id, target } = version;
  const upload = useUpload(route`models/${id}/file`);
  const columns = upload.columns.data?.columns ?? [];
  const rivals = useRivals(version, family);
  const [picked, setPicked] = useState({});
  const pick = (name) => (value) => setPicked({ ...picked, [name]: value });
  // The server uses training's columns if the file has them, so those can be replaced but not left out.
  const usual = {
    outcome: findColumn(columns, target.name),
    duration: findColumn(columns, target.duration),
    weight: findColumn(columns, version.training.settings?.weight),
  };
  const [chosen, columnField] = useColumns(columns, usual);
  const column = (name, title, hint) => columnField(name, { label: title, hint, none: !usual[name] && "None" });
  const groups = (picked.groups ?? version.protected).map((name) => findColumn(columns, name)).filter(Boolean);
  const kinds = Object.keys(REPORTS).filter((name) => name !== "comparison" || rivals.length);
  const kind = kinds.includes(picked.kind) ? picked.kind : usual.outcome ? "evaluate" : "drift";
  const rival = rivals.includes(picked.rival) ? picked.rival : rivals[0];

  const named = (...names) => Object.fromEntries(names.map((name) => [name, chosen[name] || undefined]));
  const rows = { ...named("outcome", "duration", "weight"), protected: picked.groups && groups, class: label };
  const fields = {
    evaluate: { ...rows, ...named("date", "against_column") },
    fairness: rows,
    drift: {},
    comparison: { ...rows, against: id },
  };
  const path = route`models/${kind === "comparison" ? rival : id}/file/${kind}`;
  const action = useSending(upload, async (sendFile) => ({
    ...(await sendFile(path, fields[kind])),
    kind,
    rival,
    label,
  }));
  const answer = action.data?.label === label && action.data;

  const rowFields = html`
    ${column("outcome", "Column of outcomes")} ${target.duration && column("duration", "Column of durations")}
    ${column("weight", "Column of weights", "How much each row counts. With none, all count the same.")}
    ${kind === "evaluate" && column("date", "Column of dates", "To see each month apart.")}
    ${
      kind === "evaluate" &&
      version.task !== "multiclass" &&
      column("against_column", "Column of present predictions", "To see which is right where the two disagree.")
    }
    <details>
      <summary>Groups to compare: ${groups.join(", ") || "none"}</summary>
      <${CheckList}
        label="Groups to compare"
        choices=${columns.map((name) => ({ value: name, label: name }))}
        chosen=${groups}
        onChange=${pick("groups")}
      />
    </details>
  `;
  return html`
    <${Card}
      title="Rows to measure ${id} on"
      about="They must be rows that it was not trained on. The file is not kept, and no decision is recorded."
    >
      <${FileForm} upload=${upload} action=${action} hint="A row for each case, with a column for each feature." submit="Measure">
        <${SelectField}
          label="What to measure"
          hint=${REPORTS[kind][1]}
          options=${kinds.map((name) => [name, REPORTS[name][0]])}
          value=${kind}
          onChange=${pick("kind")}
        />
        ${
          kind === "comparison" &&
          html`<${SelectField} label="Compare with" options=${rivals} value=${rival} onChange=${pick("rival")} />`
        }
        ${kind !== "drift" && rowFields}
      <//>
      <p class="muted" role="status">${answer && `The figures below are for ${upload.file.name}.`}</p>
    <//>
    ${answer && html`<${Measured} answer=${answer} version=${version} />`}
  `;
}
