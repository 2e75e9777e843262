import { route } from "../lib/api.js";
import { Card, Meanings, muted, note, Table, tag, within } from "../lib/elements.js";
import { cell, count, number, percent, signed } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { NoRows, useProtected } from "./choices.js";

export const RATIO = "A ratio is one group's rate over the highest group's, so 1 means that they are treated alike.";
export const reveals = (column) =>
  `How much of the uncertainty about ${column} a feature removes. At 100% it gives ${column} away.`;

const meanings = (column) => [
  ["Ratio", RATIO],
  ["Below a figure", "Its 95% interval: where the figure for all such people likely lies."],
  ["few rows", "The group is too small for its figures to be relied on."],
  [
    "Errors",
    "The share of a label's predictions that were wrong. For an amount, the typical error is the RMSE, and the mean error is predicted less observed.",
  ],
  ["Wrongly, Missed", "Of those without the outcome, the share predicted to have it; and the other way round."],
  ["Adds to the gap", "The feature's part of the difference between the two groups' mean scores."],
  ["Explains of the gap", "That part as a share of the whole. Below 0%, the feature narrows the gap."],
  [`Reveals ${column}`, reveals(column)],
];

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
    ["rmse", "Typical error", number],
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

/** With a multiclass model's class chosen, that is the one whose chance the reports give. */
export const ruleFor = ({ rule }, label) => (label == null ? rule : { ...rule, scored_class: label });

export function Disparity({ column, rule, favourable, isBrief }) {
  const { column: name, groups } = column;
  const shown = columnsOf(rule, favourable)
    .filter(([key]) => groups.some((group) => group[key] != null))
    .slice(0, isBrief ? 2 : undefined);
  const rows = groups.map((group) => [
    html`${cell(group.group)} ${group.small && tag("few rows", true)}`,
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
    <h3>Which features make the difference</h3>
    ${column.gap_message && muted(column.gap_message)}
    <${Table}
      label="Proxies for ${name}"
      headers=${["Feature", "#Adds to the gap", "#Explains of the gap", `#Reveals ${name}`]}
      rows=${proxies}
      first=${isBrief ? 4 : 10}
      isWide
    />
    <${Meanings} more=${meanings(name)} />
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

export function FairnessPage({ version, label }) {
  const query = { protected: useProtected(), class: label };
  const request = useReport(version.holdout_rows > 0 && route`models/${version.id}/fairness`, query);
  if (!version.holdout_rows) return html`<${NoRows} version=${version} />`;
  const draw = (report) => html`
    ${report.notes.map(note)}
    ${
      report.columns.length > 0 &&
      muted(
        `On ${count(report.rows)} held-out rows. ${RATIO} These figures do not show that a model is fair or lawful.`,
      )
    }
    ${disparities(report, ruleFor(version, label))}
  `;
  return html`<${Loaded} request=${request}>${draw}<//>`;
}
