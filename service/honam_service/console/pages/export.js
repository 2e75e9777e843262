import { useView } from "../lib/address.js";
import { download, route } from "../lib/api.js";
import { Card, muted, Needs } from "../lib/elements.js";
import { CheckField, Form, ViewSelect, ViewText } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { useAction } from "../lib/requests.js";

const FORMATS = new Map([
  ["honam", ["Model file", "To load in Python, or to import into another registry. It says how the version was made."]],
  ["sql", ["SQL", "One query that scores a table inside your database."]],
  ["onnx", ["ONNX", "For ONNX Runtime, with one input for each feature."]],
  [
    "xlsx",
    ["Workbook", "Every term as a table and a chart. Where they apply, also in points, relativities or hazard ratios."],
  ],
]);
const DIALECTS = [
  ["postgres", "PostgreSQL"],
  ["sqlite", "SQLite"],
  ["duckdb", "DuckDB"],
  ["snowflake", "Snowflake"],
  ["bigquery", "BigQuery"],
  ["spark", "Spark"],
  ["tsql", "SQL Server"],
];
const POINTS = "By default 600:50:20, which is 600 points at odds of 50 to 1, with 20 to double the odds";
const CARD = `What a validator signs: every term, the constraints, edits and masks with their authors, the threshold, and
  the performance since launch. It is one HTML file that prints well. A large model's can take a minute.`;

function Export({ version: { id, kind, target }, stem }) {
  const view = useView();
  const formats = [...FORMATS].filter(([name]) => kind === "compact" || name === "honam");
  const [format, [, about]] = formats.find(([name]) => name === view.get("format")) ?? formats[0];
  const titles = formats.map(([name, [title]]) => [name, title]);
  const dialect = view.get("dialect") || "postgres";
  const explain = view.get("explain") !== "false";
  const keep = view
    .get("keep")
    .split(",")
    .map((name) => name.trim());
  const options = {
    sql: { dialect, explain, keep, table: view.get("table").trim() },
    xlsx: { points: view.get("points").trim() },
  };
  const action = useAction(() =>
    download(route`models/${id}/export`, { format, ...options[format] }, `${stem}.${format}`),
  );
  const pointsFault = action.error?.field === "option" && view.get("points") ? action.error.message : undefined;
  return html`
    <${Card}
      title="Export"
      about="No export holds a row of data.${kind === "compact" ? "" : " SQL, ONNX and workbooks need a compact model."}"
    >
      <${Form} action=${action} submit="Download ${stem}.${format}">
        <div>
          <div class="row">
            <${ViewSelect} name="format" label="Format" options=${titles} value=${format} />
          </div>
          ${muted(about)}
        </div>
        ${
          format === "sql" &&
          html`
            <div class="row">
              <${ViewSelect} name="dialect" label="Database" options=${DIALECTS} value=${dialect} />
              <${ViewText} name="table" label="Table to score" hint="“input” by default" />
              <${ViewText} name="keep" label="Columns to carry through" hint="Such as an id, with commas between" />
            </div>
            <${CheckField}
              label="Give the terms and the reasons"
              checked=${explain}
              onChange=${(isOn) => view.set({ explain: isOn ? null : "false" })}
            />
          `
        }
        ${
          format === "xlsx" &&
          target.scale === "log-odds" &&
          html`<div class="row"><${ViewText} name="points" label="Points" hint=${POINTS} error=${pointsFault} /></div>`
        }
      <//>
    <//>
  `;
}

export function ExportPage({ version }) {
  const stem = `${version.name}-${version.version}`;
  const card = useAction(() => download(route`models/${version.id}/card`, {}, `${stem}.html`));
  return html`
    <${Card} title="Model card" about=${CARD}>
      <${Needs} scope="reports"><${Form} action=${card} submit="Download model card" /><//>
    <//>
    <${Export} version=${version} stem=${stem} />
  `;
}
