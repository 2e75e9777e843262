import { FrontierChart } from "../charts/reports.js";
import { go, useView, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, Meanings, muted, note, Table, tag, within } from "../lib/elements.js";
import { count, number, percent, signed, termName } from "../lib/format.js";
import { attempt, faultIn, readRate, ViewText } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useGet } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { NoRows, useFavourable, useProtected } from "./choices.js";
import { RATIO, reveals } from "./fairness.js";

const PAUSE_MS = 400;

const removed = (point) => [...point.features, ...point.interactions.map(termName)].join(", ");

function Frontier({ id, report }) {
  const { current, frontier } = report;
  const maskLink = (point) =>
    versionLink(id, "mask", {
      remove: point.features,
      drop: point.interactions.map((term) => JSON.stringify(term)),
      threshold: point.threshold,
    });
  const figuresOf = (point) => [
    within(number, point.accuracy, point.accuracy_interval),
    within(number, point.ratio, point.ratio_interval),
    point === current ? "–" : within(signed, point.ratio_change, point.ratio_change_interval),
    `${point.column}: ${point.lowest_group} against ${point.highest_group}`,
  ];
  // The masks were chosen on other rows, so on these one can be worse than another on both counts.
  const beaten = ({ ratio, accuracy }) => {
    const better = frontier.findIndex((other) => other.ratio > ratio && other.accuracy > accuracy);
    return better >= 0 && html`<div>${tag(`${better + 1} is better on both`, true)}</div>`;
  };
  const rows = [
    ["Nothing: this version", ...figuresOf(current)],
    ...frontier.map((point, index) => [
      html`${index + 1}. <a href=${maskLink(point)}>${removed(point)}</a>
        ${point.ratio_change_interval?.[0] <= 0 && html`<div>${tag("may be chance", true)}</div>`}
        ${beaten(point)}`,
      ...figuresOf(point),
    ]),
  ];
  const method = `${count(report.tried)} masks were tried on ${count(report.search_rows)} held-out rows, and these are
    measured on ${count(report.report_rows)} others. Each is favourable to ${percent(report.approval_rate)}. ${RATIO}`;
  const invitation = may("develop")
    ? "Choose a point or a row to preview it, with its own threshold."
    : "Previewing a mask needs the “develop” scope.";
  const proxies = report.proxies.map((proxy) => [
    proxy.feature,
    proxy.column,
    percent(proxy.information),
    proxy.has_term ? "Yes" : "No, so no mask needs it",
  ]);
  return html`
    <${Card} title="Masks that treat groups more alike" about=${method}>
      <${FrontierChart}
        report=${report}
        names=${frontier.map(removed)}
        onPick=${(index) => go(maskLink(frontier[index]))}
      />
      ${muted(frontier.length ? `Below each figure is its 95% interval. ${invitation}` : "No mask did better than this version.")}
      <${Table}
        label="Alternatives"
        headers=${["Masks", `#${report.metric_name}`, "#Ratio", "#Change in ratio", "Groups"]}
        rows=${rows}
      />
      <${Meanings} names=${{ [report.metric]: report.metric_name }} />
    <//>
    ${
      proxies.length > 0 &&
      html`
        <${Card} title="Features that stand in for a group" about=${reveals("the column")}>
          <${Table} label="Proxies" headers=${["Feature", "Column", "#Reveals", "Has a term"]} rows=${proxies} />
        <//>
      `
    }
    ${report.notes.map(note)}
  `;
}

function Search({ version }) {
  const view = useView();
  const [favourable, favourableField] = useFavourable(version);
  const column = useProtected();
  const typed = view.get("rate");
  const rate = attempt(() => (typed ? readRate(typed, "rate") : null));
  const hasOwnRate = version.target.threshold != null;
  const hint = hasOwnRate ? "By default, this version's own" : "This version has no threshold, so give one";
  const isReady = favourable && (column || version.protected.length > 0) && !rate.error && (typed || hasOwnRate);
  const query = { favourable, protected: column, approval_rate: rate.data };
  const request = useGet(isReady && route`models/${version.id}/alternatives`, query, { isSlow: true, pause: PAUSE_MS });
  return html`
    <div class="row">
      ${favourableField}
      <${ViewText} name="rate" label="Favourable rate to compare at, in %" hint=${hint} error=${faultIn(rate, "rate")} />
    </div>
    ${!isReady && muted("Fill these in to search for masks that treat groups more alike, at the same favourable rate.")}
    <${Loaded} request=${request}>
      ${(report) => html`<${Frontier} id=${version.id} report=${report} />`}
    <//>
  `;
}

export function AlternativesPage({ version }) {
  return version.holdout_rows ? html`<${Search} version=${version} />` : html`<${NoRows} version=${version} />`;
}
