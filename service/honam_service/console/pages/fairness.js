import { route } from "../lib/api.js";
import { Card, muted, note, Table, tag, within } from "../lib/elements.js";
import { cell, count, number, percent, scoredClass, signed } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { useProtected } from "./report-options.js";

const MEANING = { true: ", and higher is better", false: ", and higher is worse", null: "" };

/** What counts as favourable, as it ends “they are predicted …”. */
const outcomeWords = (target, favourable) =>
  target.classes.length ? `“${favourable}”` : `${favourable === "high" ? "at or above" : "below"} the threshold`;

/** Each has a group's key, a title that names the class that it is about, and a way to write it. */
function columnsOf(target, favourable) {
  const scored = scoredClass(target);
  const [predicted, observed, mean] = target.classes.length
    ? [`Mean chance of “${scored}”`, `Really “${scored}”`, percent]
    : ["Mean prediction", "Mean outcome", number];
  return [
    ["favourable_rate", `Predicted ${outcomeWords(target, favourable)}`, percent],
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

function ratesSentence({ groups, reference }, words) {
  const rated = groups.filter(
    (group) => group.ratio != null && !group.small && group.group != null && group.group !== reference,
  );
  const [lowest] = rated.toSorted((one, two) => one.ratio - two.ratio);
  const highest = groups.find((group) => group.group === reference);
  if (!lowest || !highest) return null;
  const share = (group) => `${percent(group.favourable_rate)} of ${cell(group.group)}`;
  return html`
    <p>
      ${share(lowest)} are predicted ${words}, against ${share(highest)}: a ratio of${" "}
      <strong>${number(lowest.ratio)}</strong>.
    </p>
  `;
}

/** The features that carry most of the difference and those that tell most about the column, taken in turn. */
function notableProxies(proxies) {
  const carriers = proxies.toSorted((one, two) => Math.abs(two.gap ?? 0) - Math.abs(one.gap ?? 0));
  return [...new Set(proxies.flatMap((proxy, index) => [carriers[index], proxy]))];
}

export function Disparity({ column, target, favourable, isBrief }) {
  const { column: name, groups, score_gap: gap } = column;
  const shown = columnsOf(target, favourable)
    .slice(0, isBrief ? 2 : undefined)
    .filter(([key]) => groups.some((group) => group[key] != null));
  const rows = groups.map((group) => [
    html`${cell(group.group)} ${group.small && tag("small", true)}`,
    count(group.rows),
    ...shown.map(([key, , write]) => within(write, group[key], group[`${key}_interval`])),
  ]);
  const proxies = notableProxies(column.proxies).map((proxy) => [
    proxy.feature,
    signed(proxy.gap),
    percent(proxy.gap_share),
    percent(proxy.information),
  ]);
  const rest = gap?.gap - column.proxies.reduce((sum, proxy) => sum + proxy.gap, 0);
  return html`
    ${ratesSentence(column, outcomeWords(target, favourable))}
    <${Table}
      label="Groups of ${name}"
      headers=${["Group", "#Rows", ...shown.map(([, title]) => `#${title}`)]}
      rows=${rows}
    />
    <h3>What carries the difference</h3>
    ${
      gap &&
      muted(`The mean score is ${number(gap.gap)} higher for ${cell(gap.higher)} than
      for ${cell(gap.lower)}${MEANING[gap.higher_is_favourable]}.`)
    }
    <${Table}
      label="Proxies for ${name}"
      headers=${["Feature", "#Carries", "#Share of it", `#Tells about ${name}`]}
      rows=${proxies}
      first=${isBrief ? 4 : 10}
      isWide
    />
    ${Math.abs(rest) > 0.001 * gap?.gap && muted(`The other ${signed(rest)} comes from the offset or exposure.`)}
  `;
}

export const disparities = (report, target) =>
  report.columns.map(
    (column) => html`
      <${Card}
        title=${html`${column.column} ${column.is_feature && tag("a feature of this model", true)}`}
      >
        <${Disparity} column=${column} target=${target} favourable=${report.favourable} />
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
    ${disparities(report, version.target)}
  `;
  return html`
    ${version.holdout_rows > 0 && html`<div class="row">${columnField}</div>`}
    <${Loaded} request=${request}>${draw}<//>
  `;
}
