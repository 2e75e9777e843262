import { CalibrationChart, MonthlyChart } from "../charts/reports.js";
import { useView, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, figures, muted, note, Table, tag, within } from "../lib/elements.js";
import { byHorizon, cell, count, number, percent } from "../lib/format.js";
import { ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { disparities } from "./fairness.js";
import { TimeToEvent } from "./time-to-event.js";

const driftLink = (id, { period }) =>
  period && html`<a href=${versionLink(id, "drift", { from: `${period}-01` })}>See the drift since</a>`;

function Months({ report }) {
  const view = useView();
  const names = report.metric_names;
  const wanted = [view.get("metric"), report.alarms[0]?.metric, ...Object.keys(names)];
  const metric = wanted.find((key) => Object.hasOwn(names, key));
  const reference = report.is_like_training ? report.training.metrics[metric] : null;
  const columns = Object.keys(report.periods[0].groups);
  const rows = report.periods.map((period) => [
    html`${period.period} ${period.alarms.length > 0 && tag("alarm", true)}`,
    count(period.decisions),
    percent(period.approval_rate),
    ...columns.map((column) => number(period.lowest_ratios[column])),
    count(period.rows),
    within(number, period.metrics[metric], period.intervals[metric]),
  ]);
  const headers = [
    "Month",
    "#Decisions",
    "#Approved",
    ...columns.map((column) => `#Lowest ratio, by ${column}`),
    "#With an outcome",
    `#${names[metric] ?? "Metric"}`,
  ];
  return html`
    <${Card} title="By month of the decision">
      ${
        metric &&
        html`
          <div class="row">
            <${ViewSelect} name="metric" label="Metric" options=${Object.entries(names)} value=${metric} />
          </div>
          <${MonthlyChart} periods=${report.periods} metric=${metric} title=${names[metric]} reference=${reference} />
          ${muted(`Whiskers are 95% intervals, and a cross is a month with an
            alarm.${reference == null ? "" : " The dotted line is the figure at training."}`)}
        `
      }
      <${Table} label="Months" headers=${headers} rows=${rows.toReversed()} first=${13} />
    <//>
  `;
}

export function AlongFeature({ fits, version: { task, target, rule, schema }, label = "Along the feature" }) {
  const view = useView();
  const fit = fits.find((each) => each.feature === view.get("feature")) ?? fits[0];
  const features = fits.map((each) => each.feature);
  const write = task === "regression" ? number : percent;
  const meaning = {
    binary: target.horizons ? `The risk ${byHorizon(target)}.` : `The share of “${rule.scored_class}”.`,
    multiclass: "How often the likeliest class is right.",
    regression: `The mean ${target.name}${schema.offset?.is_exposure ? `, for each unit of ${schema.offset.name}` : ""}.`,
  };
  const rows = fit.bins.map((bin) => [
    cell(bin.bin),
    count(bin.rows),
    within(write, bin.actual, bin.actual_interval),
    write(bin.expected),
  ]);
  return html`
    <${Card} title="Actual against expected" about=${meaning[task]}>
      <${ViewSelect} name="feature" label=${label} options=${features} value=${fit.feature} />
      <${Table} label="Actual against expected" headers=${["Values", "#Rows", "#Actual", "#Expected"]} rows=${rows} />
    <//>
  `;
}

export function PerformancePage({ version }) {
  const draw = (report) => {
    if (!report.decisions) {
      return html`
        <${Card}
          title="No decisions yet"
          about="Decisions are recorded by /explain, and “honam outcomes add” tells what became of them."
        />
      `;
    }
    const totals = figures([
      ["Decisions", count(report.decisions)],
      ["Approved", report.approval_rate != null && percent(report.approval_rate)],
      ["With an outcome", `${count(report.rows)} (${percent(report.outcome_share)})`],
      ["Alarms", report.alarms.length],
    ]);
    return html`
      <${Card} title="Since launch">
        ${totals}
        ${
          report.alarms.length > 0 &&
          html`
            <ul class="warning" aria-label="Alarms">
              ${report.alarms.map((alarm) => html`<li>${alarm.message}${" "}${driftLink(version.id, alarm)}</li>`)}
            </ul>
          `
        }
        ${note(report.notes.join(" "))}
      <//>
      <${Months} report=${report} />
      ${report.time_to_event && html`<${TimeToEvent} found=${report.time_to_event} target=${version.target} />`}
      <div class="columns">
        ${
          report.calibration.length > 0 &&
          !report.time_to_event &&
          html`
            <${Card} title="Calibration" about="On the dotted line, predictions are right on average.">
              <${CalibrationChart} bins=${report.calibration} />
            <//>
          `
        }
        ${report.features.length > 0 && html`<${AlongFeature} fits=${report.features} version=${version} />`}
      </div>
      ${disparities(report.fairness, version.rule)}
    `;
  };
  return html`<${Loaded} request=${useReport(route`models/${version.id}/performance`)}>${draw}<//>`;
}
