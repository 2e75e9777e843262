import { Bars } from "../charts/bars.js";
import { CalibrationChart } from "../charts/reports.js";
import { versionLink } from "../lib/address.js";
import { Card, figures, lines, longFacts, muted } from "../lib/elements.js";
import { byHorizon, count, metricPairs, number, scaleName } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded } from "../lib/requests.js";
import { ChangeTable, History } from "./history.js";
import { termLink, useSummary } from "./summary.js";

const SHOWN_TERMS = 10;

function about(version, summary) {
  const { target, training, schema } = version;
  const hash = (text) => text && html`<code>${text}</code>`;
  return longFacts([
    ["Predicts", [target.name, target.classes.join(", ")].filter(Boolean).join(": ")],
    ["Gives the risk", target.horizons?.map((horizon) => byHorizon(target, horizon)).join(", and ")],
    ["Favourable", target.favourable?.toString()],
    ["Cutoff", version.rule.text],
    ["Model", summary.description],
    [schema.offset?.is_exposure ? "Exposure" : "Offset", schema.offset?.name],
    ["Masked", version.masked.join(", ") || null],
    ["Constraints", summary.constraints.length > 0 && lines(summary.constraints)],
    ["Data", training.data?.file],
    ["Rows", training.rows && `${count(training.rows.train)} to fit, and ${count(training.rows.test)} held out`],
    ["Data's SHA-256", hash(training.data?.sha256)],
    ["Model's SHA-256", hash(version.sha256)],
  ]);
}

function Strongest({ version, classChooser, summary: { terms, explained_class: label } }) {
  const rows = terms.slice(0, SHOWN_TERMS).map(({ features, importance }) => ({
    name: termLink(version.id, features, label),
    from: 0,
    to: importance,
    tone: "neutral",
    text: number(importance),
  }));
  return html`
    <${Card} title="Most important terms" about="How far each moves ${scaleName(version.target, label)}, on average.">
      ${classChooser}
      <${Bars} label="Most important terms" headers=${["Term", "Importance"]} rows=${rows} />
      <p><a href=${versionLink(version.id, "terms")}>See every term</a></p>
    <//>
  `;
}

export function OverviewPage({ version }) {
  const [request, classChooser] = useSummary(version);
  const { metrics, holdout_rows: rows } = version;
  const rates = version.schema.offset?.is_exposure ? " They are rates, for each unit of exposure." : "";
  const measured = metricPairs(version);
  const draw = (summary) => html`
    <${Card} title="About">${about(version, summary)}<//>
    <div class="columns">
      <${Strongest} version=${version} classChooser=${classChooser} summary=${summary} />
      ${
        metrics.reliability?.length > 0 &&
        html`
          <${Card}
            title="Calibration"
            about="Each point is one of up to ten groups of the held-out rows. On the dotted line, predictions are
              right on average.${rates}"
          >
            <${CalibrationChart} bins=${metrics.reliability} />
          <//>
        `
      }
    </div>
    <${Card} title="How this version was made"><${ChangeTable} label="Changes" changes=${summary.changes} /><//>
  `;
  return html`
    <${Card} title=${rows ? `On ${count(rows)} held-out rows` : "Metrics that it was stored with"}>
      ${measured.length ? figures(measured) : muted("This version was stored without metrics.")}
    <//>
    <${Loaded} request=${request}>${draw}<//>
    <${History} name=${version.name} />
  `;
}
