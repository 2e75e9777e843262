import { encoded, get } from "../api.js";
import { card, figures, h, longTable, muted, note, table, tag } from "../dom.js";
import { cell, count, number, percent, signed } from "../format.js";

const within = (write, value, interval) => [write(value), interval && h("div.muted", {}, `${write(interval[0])} to ${write(interval[1])}`)];

const MEANING = { true: ", and higher is better", false: ", and higher is worse", null: "" };
const OUTCOMES = [
  ["favourable_rate", "Favourable", (group) => within(percent, group.favourable_rate, group.favourable_rate_interval)],
  ["ratio", "Ratio", (group) => within(number, group.ratio, group.ratio_interval)],
  ["mean_prediction", "Predicted", (group) => number(group.mean_prediction)],
];
const ERRORS = [
  ["mean_outcome", "Observed", (group) => number(group.mean_outcome)],
  ["error_rate", "Errors", (group) => percent(group.error_rate)],
  ["false_positive_rate", "False positives", (group) => percent(group.false_positive_rate)],
  ["false_negative_rate", "False negatives", (group) => percent(group.false_negative_rate)],
  ["mean_error", "Mean error", (group) => signed(group.mean_error)],
  ["rmse", "RMSE", (group) => number(group.rmse)],
];

export function disparity({ column, groups, score_gap: gap, proxies }, brief) {
  const shown = [...OUTCOMES, ...(brief ? [] : ERRORS)].filter(([key]) => groups.some((group) => group[key] != null));
  const rows = groups.map((group) => [[cell(group.group), " ", group.small && tag("small", true)], count(group.rows), ...shown.map(([, , write]) => write(group))]);
  const proxyRows = proxies.map((proxy) => [proxy.feature, percent(proxy.information), signed(proxy.gap), percent(proxy.gap_share)]);
  return [
    table(`Groups of ${column}`, ["Group", "#Rows", ...shown.map(([, title]) => `#${title}`)], rows),
    h("h3", {}, `Proxies for ${column}`),
    gap && muted(`The mean score is ${number(gap.gap)} higher for ${cell(gap.higher)} than for ${cell(gap.lower)}${MEANING[gap.higher_is_favourable]}.`),
    longTable(`Proxies for ${column}`, ["Feature", "#Tells about it", "#Difference carried", "#Share of difference"], proxyRows, brief ? 4 : 10),
  ];
}

export async function fairnessPage(version) {
  const report = await get(encoded`models/${version.id}/fairness`);
  const rates = report.favourable == null ? "" : ` “Favourable” counts ${report.favourable}, and ratios are to the group with the highest rate. Intervals are at 95%.`;
  return [
    report.notes.map((text) => note(text)),
    report.columns.length > 0 && muted(`Measured on ${count(report.rows)} held-out rows.${rates} These figures do not show that a model is fair or lawful.`),
    report.columns.map((column) => card([column.column, " ", column.is_feature && tag("a feature of this model", true)], disparity(column))),
  ];
}

export async function driftPage(version) {
  const report = await get(encoded`models/${version.id}/drift`);
  const notes = report.notes.map((text) => muted(text));
  if (!report.features.length) return card("Nothing to compare yet", notes, muted("Decisions are recorded by /explain."));
  const shift = (level) => level && tag(level, level !== "stable");
  const rows = report.features.map((each) => [
    each.feature, shift(each.shift), number(each.psi), ...[each.gap_rate, each.training_gap_rate, each.unseen_rate, each.out_of_range_rate].map(percent),
  ]);
  const headers = ["Feature", "Shift", "#PSI", "#Missing", "#Missing in training", "#Unseen", "#Out of range"];
  return [
    card("Recorded requests against the training rows", figures([["Records", count(report.records)], ["Score's PSI", [number(report.score_psi), " ", shift(report.score_shift)]]]), notes),
    card("Features", muted("The population stability index is called moderate from 0.1, and major from 0.25, after allowing for chance."), longTable("Drift by feature", headers, rows, 25)),
  ];
}
