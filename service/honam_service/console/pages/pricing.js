import { useView, versionLink } from "../lib/address.js";
import { download, route } from "../lib/api.js";
import { anchor, Card, muted } from "../lib/elements.js";
import { Form, ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useAction, useReport } from "../lib/requests.js";
import { NoRows } from "./choices.js";
import { DoubleLift } from "./double-lift.js";
import { AlongFeature } from "./performance.js";

function AgainstPresentPrice({ version, columns }) {
  const incumbent = useView().get("incumbent");
  const request = useReport(incumbent && route`models/${version.id}/evaluate`, { against_column: incumbent });
  return html`
    <${Card} title="Against the present price">
      ${
        columns.length
          ? html`
              <div class="row">
                <${ViewSelect} name="incumbent" label="Present price's column" options=${[["", "Choose one"], ...columns]} />
              </div>
              <${Loaded} request=${request}>${(report) => html`<${DoubleLift} lift=${report.double_lift} />`}<//>
            `
          : muted("No column of present prices was kept with this version's held-out rows.")
      }
      <p>${anchor(versionLink(version.id, "own-file"), "Compare prices on your own file")}</p>
    <//>
  `;
}

function RatingTables({ version: { id, name, version } }) {
  const file = `${name}-${version}.xlsx`;
  const action = useAction(() => download(route`models/${id}/export`, { format: "xlsx" }, file));
  return html`
    <${Card} title="Rating tables" about="One workbook: the base rate, and the factor that each value multiplies it by.">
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
    html`<${AlongFeature} fits=${[...report.features, ...report.by]} version=${version} chooser="By the column" />`;
  return html`
    ${version.kind === "compact" && html`<${RatingTables} version=${version} />`}
    ${
      version.holdout_rows > 0
        ? html`
            <${AgainstPresentPrice} version=${version} columns=${kept} />
            <${Loaded} request=${request}>${draw}<//>
          `
        : html`<${NoRows} version=${version} />`
    }
  `;
}
