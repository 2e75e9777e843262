import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { daysAgo, useDates } from "../lib/dates.js";
import { Card, figures, Meanings, muted, note, Table, tag } from "../lib/elements.js";
import { count, number, percent, riseEffect, time } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useGet } from "../lib/requests.js";

const HEADERS = [
  "Feature",
  "Shift",
  "Direction",
  "#Size of shift",
  "#Missing",
  "#Missing in training",
  "#Unknown values",
  "#Out of range",
];
const RATES = ["gap_rate", "training_gap_rate", "unseen_rate", "out_of_range_rate"];
const PAUSE_MS = 300;
const MEANINGS = [
  [
    "Size of shift",
    `The population stability index (PSI), which is 0 if the values are spread just as in training. It is
    called moderate from 0.1, and major from 0.25, after allowing for chance.`,
  ],
  ["Unknown values", "The share of cases with a category that training did not see, or a special code."],
  ["Out of range", "The share with a number below or above all of training's."],
];

const shift = (level) => level && tag(level, level !== "stable");

/** The report on recorded decisions, or on a file. */
export function DriftReport({ report, version }) {
  if (!report.features.length) return html`<${Card} title="Too little to compare">${report.notes.map(muted)}<//>`;
  const rows = report.features.map((each) => [
    each.feature,
    shift(each.shift),
    each.direction,
    number(each.psi),
    ...RATES.map((key) => percent(each[key])),
  ]);
  const span =
    report.first_time &&
    `From ${time(report.first_time)} to ${time(report.last_time)}. At most the latest 10,000 are measured.`;
  const meaning = version.task === "multiclass" ? "" : ` A higher score ${riseEffect(version)}.`;
  return html`
    <${Card} title="These cases against the training rows" about=${span}>
      ${figures([
        ["Cases", count(report.records)],
        ["Size of the score's shift", html`${number(report.score_psi)} ${shift(report.score_shift)}`],
      ])}
      ${report.score_direction && html`<p>Scores run ${report.score_direction} than in training.${meaning}</p>`}
      ${report.notes.map(note)}
    <//>
    <${Card} title="Features">
      <${Table} label="Drift by feature" headers=${HEADERS} rows=${rows} first=${25} />
      <${Meanings} more=${MEANINGS} />
    <//>
  `;
}

export function DriftPage({ version }) {
  const view = useView();
  const [dates, span] = useDates();
  const request = useGet(span && route`models/${version.id}/drift`, span, { isSlow: true, pause: PAUSE_MS });
  const recent = (days) => html`<a href=${view.href({ from: daysAgo(days), to: null })}>the last ${days} days</a>`;
  return html`
    <div class="row">${dates}</div>
    <p class="muted">A long span can hide a recent shift, so also see ${recent(30)} and ${recent(90)}.</p>
    <${Loaded} request=${request}>${(report) => html`<${DriftReport} report=${report} version=${version} />`}<//>
  `;
}
