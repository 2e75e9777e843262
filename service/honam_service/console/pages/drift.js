import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { daysAgo, useDates } from "../lib/dates.js";
import { Card, figures, muted, note, Table, tag } from "../lib/elements.js";
import { count, number, percent, scaleName, time } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useGet } from "../lib/requests.js";

const HEADERS = [
  "Feature",
  "Shift",
  "Direction",
  "#PSI",
  "#Missing",
  "#Missing in training",
  "#Unseen",
  "#Out of range",
];
const RATES = ["gap_rate", "training_gap_rate", "unseen_rate", "out_of_range_rate"];
const PAUSE_MS = 300;

const shift = (level) => level && tag(level, level !== "stable");

export function DriftPage({ version }) {
  const view = useView();
  const [dates, span] = useDates();
  const draw = (report) => {
    if (!report.features.length) {
      return html`
        <${Card} title="Too little to compare">
          ${report.notes.map(muted)}${muted("Decisions are recorded by /explain.")}
        <//>
      `;
    }
    const rows = report.features.map((each) => [
      each.feature,
      shift(each.shift),
      each.direction,
      number(each.psi),
      ...RATES.map((key) => percent(each[key])),
    ]);
    return html`
      <${Card}
        title="Recorded requests against the training rows"
        about="From ${time(report.first_time)} to ${time(report.last_time)}. At most the latest 10,000 are measured."
      >
        ${figures([
          ["Records", count(report.records)],
          ["Score's PSI", html`${number(report.score_psi)} ${shift(report.score_shift)}`],
        ])}
        ${
          report.score_direction &&
          html`
            <p>The score, which is ${scaleName(version.target)}, runs ${report.score_direction} than in training.</p>
          `
        }
        ${report.notes.map(note)}
      <//>
      <${Card}
        title="Features"
        about="The population stability index (PSI) is called moderate from 0.1, and major from 0.25, after allowing
          for chance."
      >
        <${Table} label="Drift by feature" headers=${HEADERS} rows=${rows} first=${25} />
      <//>
    `;
  };
  const request = useGet(span && route`models/${version.id}/drift`, span, { isSlow: true, pause: PAUSE_MS });
  const recent = (days) => html`<a href=${view.href({ from: daysAgo(days), to: null })}>the last ${days} days</a>`;
  return html`
    <div class="row">${dates}</div>
    <p class="muted">A long span can hide a recent shift, so also see ${recent(30)} and ${recent(90)}.</p>
    <${Loaded} request=${request}>${draw}<//>
  `;
}
