import { DoubleLiftChart } from "../charts/reports.js";
import { go, thenIfStillHere, useView, versionLink } from "../lib/address.js";
import { download, Fault, route, send } from "../lib/api.js";
import { Card, muted, Table } from "../lib/elements.js";
import { count, number } from "../lib/format.js";
import { Form, faultIn, reasonField, SelectField, TextField, ViewSelect } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useList, useReport } from "../lib/requests.js";
import { AlongFeature } from "./performance.js";

const DOUBLE_LIFT = `The held-out rows in up to ten groups, from where this version is cheapest against the incumbent to
  where it is dearest. The line that stays nearer the actual one is the better price.`;
const COMBINE = `The product of two versions, such as a frequency and a severity, becomes one new version. If its name is
  new and is not protected, it is served under that name at once. It has no held-out rows to report on.`;

function DoubleLift({ version, columns }) {
  const incumbent = useView().get("incumbent");
  const request = useReport(incumbent && route`models/${version.id}/evaluate`, { against_column: incumbent });
  const draw = ({ double_lift: lift }) => {
    const rows = lift.bins.map((bin, place) => [
      `Group ${place + 1}`,
      count(bin.rows),
      ...[bin.ratio, bin.actual, bin.model, bin.incumbent].map(number),
    ]);
    const headers = ["Cheapest first", "#Rows", "#Ratio", "#Actual", "#This version", `#${lift.column}`];
    return html`
      <p>${lift.message}</p>
      <${DoubleLiftChart} lift=${lift} />
      <${Table} label="Double lift" headers=${headers} rows=${rows} />
    `;
  };
  return html`
    <${Card} title="Double lift" about=${DOUBLE_LIFT}>
      ${
        columns.length
          ? html`
              <div class="row">
                <${ViewSelect} name="incumbent" label="Incumbent's column" options=${[["", "Choose one"], ...columns]} />
              </div>
              <${Loaded} request=${request}>${draw}<//>
            `
          : muted("No incumbent's column was kept with this version's held-out rows.")
      }
    <//>
  `;
}

function RatingTables({ version: { id, name, version } }) {
  const file = `${name}-${version}.xlsx`;
  const action = useAction(() => download(route`models/${id}/export`, { format: "xlsx" }, file));
  return html`
    <${Card} title="Rating tables" about="One workbook: the base rate, and each term's relativities against base levels.">
      <${Form} action=${action} submit="Download ${file}" />
      <p><a href=${versionLink(id, "compare")}>See how far prices move against another version</a></p>
    <//>
  `;
}

export function PricingPage({ version }) {
  const kept = version.training.kept_columns ?? [];
  const features = version.schema.features.map(({ name }) => name);
  const by = [...new Set([...kept, ...version.protected])].filter((name) => !features.includes(name));
  const request = useReport(version.holdout_rows > 0 && route`models/${version.id}/evaluate`, { by });
  const draw = (report) =>
    report.features.length > 0 &&
    html`<${AlongFeature} fits=${[...report.features, ...report.by]} version=${version} label="By the column" />`;
  return html`
    ${version.kind === "compact" && html`<${RatingTables} version=${version} />`}
    ${
      version.holdout_rows > 0
        ? html`
            <${DoubleLift} version=${version} columns=${kept} />
            <${Loaded} request=${request}>${draw}<//>
          `
        : html`<${Card} title="Nothing to measure on" about="This version was stored without held-out rows." />`
    }
  `;
}

function Combine({ version, others }) {
  const [other, setOther] = useState(others[0]);
  const [name, setName] = useState("");
  const [target, setTarget] = useState("");
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    if (!name.trim()) throw new Fault("Give the new version a name.", { field: "name" });
    const body = { parts: [version.id, other], target: target.trim() || null, reason };
    const combined = send("POST", route`models/${name.trim()}/combine`, { body, isSlow: true });
    await thenIfStillHere(combined, ({ id }) => go(versionLink(id)));
  });
  return html`
    <${Card} title="Combine" about=${COMBINE}>
      <${Form} action=${action} submit="Combine">
        <div class="row">
          <${SelectField} label="Multiply by" options=${others} value=${other} onChange=${setOther} />
          <${TextField} label="New name" value=${name} onChange=${setName} error=${faultIn(action, "name")} />
          <${TextField} label="What it predicts" hint="Its name, by default" value=${target} onChange=${setTarget} />
        </div>
        ${reasonField("Reason to combine", action, reason, setReason)}
      <//>
    <//>
  `;
}

export function CombinePage({ version }) {
  const draw = (versions) => {
    const others = versions
      .filter((each) => each.kind === "compact" && each.task === "regression" && each.predicts !== version.predicts)
      .map(({ id }) => id);
    return others.length
      ? html`<${Combine} version=${version} others=${others} />`
      : html`<${Card} title="Nothing to combine with" about="No other version predicts another amount." />`;
  };
  return html`<${Loaded} request=${useList("models")}>${draw}<//>`;
}
