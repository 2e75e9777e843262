import { DoubleLiftChart } from "../charts/reports.js";
import { muted, Table } from "../lib/elements.js";
import { count, number } from "../lib/format.js";
import { html } from "../lib/preact.js";

const ABOUT = `The rows in up to ten groups, from where this version is cheapest against the present price to where it is
  dearest. The line that stays nearer the actual one is the better price.`;

export function DoubleLift({ lift }) {
  const rows = lift.bins.map((bin, place) => [
    `Group ${place + 1}`,
    count(bin.rows),
    ...[bin.ratio, bin.actual, bin.model, bin.incumbent].map(number),
  ]);
  const headers = ["Cheapest first", "#Rows", "#Ratio of the prices", "#Actual", "#This version", `#${lift.column}`];
  return html`
    ${muted(ABOUT)}
    <p>${lift.message}</p>
    <${DoubleLiftChart} lift=${lift} />
    <${Table} label="Double lift" headers=${headers} rows=${rows} />
  `;
}
