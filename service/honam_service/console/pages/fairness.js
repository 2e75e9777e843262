import { route } from "../lib/api.js";
import { Card, muted, note, Table, tag, within } from "../lib/elements.js";
import { cell, count, number, percent, signed } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { useProtected } from "./choices.js";

/** What counts as favourable, as it ends “they are predicted …”. */
const outcomeWords = (rule, favourable) =>
  rule.scored_class != null ? `“${favourable}”` : `${favourable === "high" ? "at or above" : "below"} the threshold`;

/** Each has a group's key, a title that names the class that it is about, and a way to write it. */
function columnsOf(rule, favourable) {
  const scored = rule.scored_class;
  const [predicted, observed, mean] =
    scored != null
      ? [`Mean chance of “${scored}”`, `Really “${scored}”`, percent]
      : ["Mean prediction", "Mean outcome", number];
  return [
    ["favourable_rate", `Predicted ${outcomeWords(rule, favourable)}`, percent],
    ["ratio", "Ratio", number],
    ["mean_prediction", predicted, mean],
    ["mean_outcome", observed, mean],
    ["error_rate", "Errors", percent],
    ["false_positive_rate", `Wrongly “${scored}”`, percent],
    ["false_negative_rate", `Missed “${scored}”`, percent],
    ["mean_error", "Mean error", signed],
    ["rmse", "RMSE", number],
  ];
}

function ratesSentence({ groups, reference, lowest_group: lowestName }, words) {
  if (lowestName == null) return null;
  const [lowest, highest] = [lowestName, reference].map((name) => groups.find((group) => group.group === name));
  const share = (group) => `${percent(group.favourable_rate)} of ${cell(group.group)}`;
  return html`
    <p>
      ${share(lowest)} are predicted ${words}, against ${share(highest)}: a ratio of${" "}
      <strong>${number(lowest.ratio)}</strong>.
    </p>
  `;
}

export function Disparity({ column, rule, favourable, isBrief }) {
  const { column: name, groups } = column;
  const shown = columnsOf(rule, favourable)
    .slice(0, isBrief ? 2 : undefined)
    .filter(([key]) => groups.some((group) => group[key] != null));
  const rows = groups.map((group) => [
    html`${cell(group.group)} ${group.small && tag("small", true)}`,
    count(group.rows),
    ...shown.map(([key, , write]) => within(write, group[key], group[`${key}_interval`])),
  ]);
  const proxies = column.notable_proxies
    .map((feature) => column.proxies.find((proxy) => proxy.feature === feature))
    .map((proxy) => [proxy.feature, signed(proxy.gap), percent(proxy.gap_share), percent(proxy.information)]);
  return html`
    ${ratesSentence(column, outcomeWords(rule, favourable))}
    <${Table}
      label="Groups of ${name}"
      headers=${["Group", "#Rows", ...shown.map(([, title]) => `#${title}`)]}
      rows=${rows}
    />
    <h3>What carries the difference</h3>
    ${column.gap_message && muted(column.gap_message)}
    <${Table}
      label="Proxies for ${name}"
      headers=${["Feature", "#Carries", "#Share of it", `#Tells about ${name}`]}
      rows=${proxies}
      first=${isBrief ? 4 : 10}
      isWide
    />
  `;
}

export const disparities = (report, rule) =>
  report.columns.map(
    (column) => html`
      <${Card} title=${html`${column.column} ${column.is_feature && tag("a feature of this model", true)}`}>
        <${Disparity} column=${column} rule=${rule} favourable=${report.favourable} />
      <//>
    `,
  );

export function FairnessPage({ version }) {
  const [column, columnField] = useProtected(version);
  const request = useReport(route`models/${version.id}/fairness`, { protected: column });
  const draw = (report) => html`
    ${report.notes.map(note)}
    ${
      report.columns.length > 0 &&
      muted(`The model's predictions for ${count(report.rows)} held-out rows,
      with 95% intervals. Ratios are to the group with the highest rate. These figures do not show that a model is
      fair or lawful.`)
    }
    ${disparities(report, version.rule)}
  `;
  return html`
    ${version.holdout_rows > 0 && html`<div class="row">${columnField}</div>`}
    <${Loaded} request=${request}>${draw}<//>
  `;
}
