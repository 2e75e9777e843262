import { Bars } from "../charts/bars.js";
import { versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { anchor, Card, figures, lines, listed, longFacts, Meanings, muted, tag } from "../lib/elements.js";
import { byHorizon, count, counted, metricPairs, number, riseEffect, scoreMeaning } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { ChangeTable, History } from "./history.js";
import { Calibration } from "./performance.js";
import { IMPORTANCE, termLink, useSummary } from "./summary.js";

const [SHOWN_TERMS, SHOWN_ALARMS] = [10, 3];

function about(version, summary) {
  const { target, training, schema } = version;
  const label = summary.explained_class;
  const hash = (text) => text && html`<code>${text}</code>`;
  return longFacts([
    ["Predicts", [target.name, target.classes.join(", ")].filter(Boolean).join(": ")],
    ["Gives the risk", target.horizons?.map((horizon) => byHorizon(target, horizon)).join(", and ")],
    ["Favourable", target.favourable?.toString()],
    ["Decides", version.rule.text],
    ["Score", `${scoreMeaning(target, label)} A higher score ${riseEffect(version, label)}.`],
    ["Model", summary.description],
    [schema.offset?.is_exposure ? "Exposure" : "Offset", schema.offset?.name],
    ["Masked", version.masked.join(", ") || null],
    ["Constraints", summary.constraints.length > 0 && lines(summary.constraints)],
    ["Data", training.data?.file],
    ["Rows", training.rows && `${count(training.rows.train)} to fit, and ${count(training.rows.test)} held out`],
    ["Data's fingerprint", hash(training.data?.sha256)],
    ["Model's fingerprint", hash(version.sha256)],
  ]);
}

function Strongest({ version, terms }) {
  const rows = terms.slice(0, SHOWN_TERMS).map(({ features, importance }) => ({
    name: termLink(version.id, features),
    from: 0,
    to: importance,
    tone: "neutral",
    text: number(importance),
  }));
  return html`
    <${Card} title="Most important terms" about=${IMPORTANCE}>
      <${Bars} label="Most important terms" headers=${["Term", "Importance"]} rows=${rows} />
      <p><a href=${versionLink(version.id, "terms")}>See every term</a></p>
    <//>
  `;
}

function Alarms({ id }) {
  const draw = ({ alarms }) => {
    const latest = alarms.slice(-SHOWN_ALARMS).map((alarm) => alarm.message);
    return (
      alarms.length > 0 &&
      html`
        <div class="warning">
          ${anchor(versionLink(id, "performance"), tag(counted(alarms.length, "alarm"), true))}
          ${listed("Latest alarms", latest)}
        </div>
      `
    );
  };
  return html`<${Loaded} request=${useReport(may("reports") && route`models/${id}/performance`)}>${draw}<//>`;
}

/** What is stored with a multiclass model is about its likeliest class, so a chosen class is measured again. */
function HeldOutCalibration({ version, label }) {
  const isMeasured = label != null && version.holdout_rows > 0 && may("reports");
  const request = useReport(isMeasured && route`models/${version.id}/evaluate`, { class: label });
  const draw = (bins) => html`<${Calibration} bins=${bins} version=${version} label=${isMeasured ? label : null} />`;
  if (!isMeasured) return draw(version.metrics.reliability);
  return html`<${Loaded} request=${request}>${(report) => draw(report.calibration)}<//>`;
}

export function OverviewPage({ version, label }) {
  const rows = version.holdout_rows;
  const measured = metricPairs(version);
  const draw = (summary) => html`
    <${Card} title="About">${about(version, summary)}<//>
    <div class="columns">
      <${Strongest} version=${version} terms=${summary.terms} />
      <${HeldOutCalibration} version=${version} label=${label} />
    </div>
    <${Card} title="How this version was made"><${ChangeTable} label="Changes" changes=${summary.changes} /><//>
  `;
  return html`
    <${Alarms} id=${version.id} />
    <${Card} title=${rows ? `On ${count(rows)} rows that were held out of training` : "Metrics that it was stored with"}>
      ${measured.length ? figures(measured) : muted("This version was stored without metrics.")}
      <${Meanings} names=${version.metric_names} />
    <//>
    <${Loaded} request=${useSummary(version, label)}>${draw}<//>
    <${History} name=${version.name} />
  `;
}
