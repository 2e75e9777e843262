import { CalibrationChart, MonthlyChart } from "../charts/reports.js";
import { useView, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, figures, listed, Meanings, muted, note, Table, tag, warning, within } from "../lib/elements.js";
import { byHorizon, cell, count, number, percent } from "../lib/format.js";
import { ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { DoubleLift } from "./double-lift.js";
import { disparities, RATIO, ruleFor } from "./fairness.js";
import { TimeToEvent } from "./time-to-event.js";

const TITLES = {
  regression: ["Mean prediction", "Mean outcome"],
  multiclass: ["Mean chance of the likeliest class", "How often that was right"],
};

const driftLink = (id, { period }) =>
  period && html`<a href=${versionLink(id, "drift", { from: `${period}-01` })}>See the drift since</a>`;

function Months({ report, isOfFile }) {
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
    isOfFile ? "#Rows" : "#Decisions",
    "#Favourable",
    ...columns.map((column) => `#Lowest ratio, by ${column}`),
    "#With an outcome",
    `#${names[metric] ?? "Metric"}`,
  ];
  return html`
    <${Card} title="By month">
      ${
        metric &&
        html`
          <div class="row">
            <${ViewSelect} name="metric" label="Metric" options=${Object.entries(names)} value=${metric} />
          </div>
          <${MonthlyChart} periods=${report.periods} metric=${metric} title=${names[metric]} reference=${reference} />
          ${muted(`Each upright line is a 95% interval, and a cross is a month with an
            alarm.${reference == null ? "" : " The dotted line is the figure at training."}`)}
        `
      }
      <${Table} label="Months" headers=${headers} rows=${rows.toReversed()} first=${13} />
      ${columns.length > 0 && muted(RATIO)}
    <//>
  `;
}

/** `label` is the class that the bins are about, if the model is multiclass. */
export function Calibration({ bins, version: { task, schema, rule }, label }) {
  const scored = label ?? (task === "binary" ? rule.scored_class : null);
  const titles = scored == null ? TITLES[task] : [`Mean chance of “${scored}”`, `Really “${scored}”`];
  const rates = schema.offset?.is_exposure ? ` They are rates, for each unit of ${schema.offset.name}.` : "";
  const about = `Each point is a group of rows with like predictions. On the dotted line they are right on average, and
    above it they are too low.${rates}`;
  return (
    bins?.length > 0 &&
    html`<${Card} title="Calibration" about=${about}><${CalibrationChart} bins=${bins} titles=${titles} /><//>`
  );
}

export function AlongFeature({ fits, version: { task, target, rule, schema }, label, chooser = "Along the feature" }) {
  const view = useView();
  const fit = fits.find((each) => each.feature === view.get("feature")) ?? fits[0];
  const features = fits.map((each) => each.feature);
  const write = task === "regression" ? number : percent;
  const meaning = {
    binary: target.horizons ? `The risk ${byHorizon(target)}.` : `The share of “${rule.scored_class}”.`,
    multiclass: label == null ? "How often the likeliest class is right." : `The share of “${label}”.`,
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
      <${ViewSelect} name="feature" label=${chooser} options=${features} value=${fit.feature} />
      <${Table} label="Actual against expected" headers=${["Values", "#Rows", "#Actual", "#Expected"]} rows=${rows} />
    <//>
  `;
}

/** The report on recorded decisions, or on a file. `label` is the class that it was asked for. */
export function PerformanceReport({ report, version, label, isOfFile }) {
  const totals = figures([
    [isOfFile ? "Rows" : "Decisions", count(report.decisions)],
    ["Favourable", report.approval_rate != null && percent(report.approval_rate)],
    ["With an outcome", `${count(report.rows)} (${percent(report.outcome_share)})`],
    ["Alarms", report.alarms.length],
  ]);
  const metrics = Object.entries(report.metric_names).map(([key, name]) => [
    name,
    within(number, report.metrics[key], report.intervals[key]),
  ]);
  const alarms = report.alarms.map((alarm) => [alarm.message, " ", !isOfFile && driftLink(version.id, alarm)]);
  const fits = [...report.features, ...report.by];
  return html`
    ${report.warning && warning(report.warning)}
    <${Card} title=${isOfFile ? "On your file" : "Since launch"}>
      ${totals}
      ${alarms.length > 0 && html`<div class="warning">${listed("Alarms", alarms)}</div>`}
      ${figures(metrics)}
      <${Meanings} names=${report.metric_names} more=${[["Below a figure", metrics.length > 0 && "Its 95% interval."]]} />
      ${report.notes.length > 0 && note(report.notes.filter((text) => text !== report.warning).join(" "))}
    <//>
    ${report.periods.length > 0 && html`<${Months} report=${report} isOfFile=${isOfFile} />`}
    ${report.time_to_event && html`<${TimeToEvent} found=${report.time_to_event} target=${version.target} />`}
    ${report.double_lift && html`<${Card} title="Double lift"><${DoubleLift} lift=${report.double_lift} /><//>`}
    <div class="columns">
      ${!report.time_to_event && html`<${Calibration} bins=${report.calibration} version=${version} label=${label} />`}
      ${fits.length > 0 && html`<${AlongFeature} fits=${fits} version=${version} label=${label} />`}
    </div>
    ${disparities(report.fairness, ruleFor(version, label))}
  `;
}

export function PerformancePage({ version, label }) {
  const draw = (report) =>
    report.decisions
      ? html`<${PerformanceReport} report=${report} version=${version} label=${label} />`
      : html`<${Card} title="No decisions yet" about="Once it has made some, send their outcomes to see how it does." />`;
  return html`<${Loaded} request=${useReport(route`models/${version.id}/performance`, { class: label })}>${draw}<//>`;
}
