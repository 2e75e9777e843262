import { CalibrationChart, NetBenefitChart } from "../charts/reports.js";
import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, figures, muted, Table, warning, within } from "../lib/elements.js";
import { byHorizon, count, eventName, exact, number, percent } from "../lib/format.js";
import { ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { NoRows } from "./choices.js";

const CONCORDANCE = `Of the pairs in which one is known to have had the event first, concordance is the share where the
  model gave that one the higher risk. Chance alone gives 0.5.`;
const HORIZONS = `The observed risk is the Kaplan-Meier estimate, which allows for those who were not followed that long.
  AUROC is how well risks separate those who had the event by then, from 0.5 to 1. The Brier score is their mean squared
  error, so lower is better.`;
const NET_BENEFIT = `Events caught for each person, less those flagged in vain, weighed by the odds of the threshold. The
  model helps where it is above both zero and acting on everyone.`;

function Calibration({ horizons, target }) {
  const view = useView();
  const chosen = horizons.find(({ horizon }) => String(horizon) === view.get("horizon")) ?? horizons[0];
  const options = horizons.map(({ horizon }) => [horizon, exact(horizon)]);
  return html`
    <${Card} title="Calibration ${byHorizon(target, chosen.horizon)}" about="On the dotted line, risks are right on average.">
      ${horizons.length > 1 && html`<${ViewSelect} name="horizon" label="Horizon" options=${options} value=${chosen.horizon} />`}
      ${
        chosen.calibration.length
          ? html`<${CalibrationChart} bins=${chosen.calibration} titles=${["Mean risk", "Observed risk"]} />`
          : muted("Too few were followed to this horizon.")
      }
    <//>
  `;
}

function NetBenefit({ points, target }) {
  const rows = points.map((each) => [
    percent(each.threshold),
    percent(each.flagged),
    number(each.model),
    number(each.everyone),
  ]);
  const headers = ["#Act from a risk of", "#Flagged", "#Acting on those", "#Acting on everyone"];
  return html`
    <${Card} title="Net benefit ${byHorizon(target)}" about=${NET_BENEFIT}>
      <${NetBenefitChart} points=${points} />
      <details>
        <summary>The figures</summary>
        <${Table} label="Net benefit" headers=${headers} rows=${rows} />
      </details>
    <//>
  `;
}

/** The part of a report that only a time to an event has. `known` are other warnings about its hazards, by feature. */
export function TimeToEvent({ found, target, known = {} }) {
  const rows = found.horizons.map((each) => [
    exact(each.horizon),
    count(each.followed),
    percent(each.predicted),
    percent(each.observed),
    number(each.auroc),
    number(each.brier),
  ]);
  const headers = [
    `#${target.duration}`,
    "#Followed that long",
    "#Mean risk",
    "#Observed risk",
    "#AUROC",
    "#Brier score",
  ];
  return html`
    ${Object.values({ ...known, ...found.changing_effects }).map(warning)}
    <${Card} title="At each horizon" about=${HORIZONS}>
      <${Table} label="At each horizon" headers=${headers} rows=${rows} />
    <//>
    <div class="columns">
      <${Calibration} horizons=${found.horizons} target=${target} />
      ${found.net_benefit.length > 0 && html`<${NetBenefit} points=${found.net_benefit} target=${target} />`}
    </div>
  `;
}

export function TimeToEventPage({ version }) {
  const { id, target, training, masked, holdout_rows: rows } = version;
  const request = useReport(rows > 0 && route`models/${id}/evaluate`);
  if (!rows) return html`<${NoRows} version=${version} />`;
  const fromTraining = Object.entries(training.fit?.changing_effects ?? {}).filter(([name]) => !masked.includes(name));
  const draw = ({ time_to_event: found, metrics, intervals }) =>
    found
      ? html`
          <${Card} title="On ${count(rows)} held-out rows" about=${CONCORDANCE}>
            ${figures([
              [`Events (${eventName(target)})`, count(found.events)],
              ["Concordance", within(number, metrics.concordance, intervals.concordance)],
            ])}
          <//>
          <${TimeToEvent} found=${found} target=${target} known=${Object.fromEntries(fromTraining)} />
        `
      : muted("The held-out rows are too few to show.");
  return html`<${Loaded} request=${request}>${draw}<//>`;
}
