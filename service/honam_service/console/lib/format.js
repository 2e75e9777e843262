// How numbers, times and names are written.

export const METRICS = new Map([
  ["auroc", "AUROC"],
  ["auprc", "AUPRC"],
  ["r2", "R²"],
  ["r_absolute", "R-absolute"],
  ["rmse", "RMSE"],
  ["accuracy", "Accuracy"],
  ["log_loss", "Log loss"],
  ["brier", "Brier score"],
  ["gamma_deviance", "Gamma deviance"],
  ["tweedie_deviance", "Tweedie deviance"],
  ["poisson_deviance", "Poisson deviance"],
  ["gini", "Gini"],
  ["ks", "KS"],
  ["lift", "Lift"],
  ["mean_error", "Predicted less observed"],
  ["actual_to_expected", "Actual over expected"],
]);

export function number(value) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const digits = size >= 1000 ? 0 : size >= 10 ? 1 : 3;
  if (size > 1e-9 && size < 0.0005) return value.toExponential(1).replaceAll("-", "−");
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return value.toLocaleString("en", options).replace("-", "−");
}

export function percent(value, digits = 1) {
  const options = { style: "percent", minimumFractionDigits: digits, signDisplay: "negative" };
  return value == null ? "–" : value.toLocaleString("en", options).replace("-", "−");
}

/** With all its digits, for a figure that somebody set. */
export const exact = (value) =>
  value?.toLocaleString("en", { maximumSignificantDigits: 15 }).replace("-", "−") ?? "None";
export const signed = (value) => (value > 1e-9 ? "+" : "") + number(value);
export const count = (value) => value?.toLocaleString("en");
export const cell = (value) => (value == null || value === "" ? "(missing)" : String(value));
export const time = (text) => `${new Date(text).toISOString().slice(0, 19).replace("T", " ")} UTC`;
export const termName = (features) => features.join(" × ");
export const prediction = (result) => (result.probabilities ? String(result.prediction) : number(result.prediction));

export const metricPairs = (metrics) =>
  [...METRICS].filter(([key]) => metrics[key] != null).map(([key, name]) => [name, number(metrics[key])]);

/** What a score measures, such as “the log-odds of default”. */
export function scaleName(target, label) {
  if (target.scale === "logit") return `the logit of class ${label}`;
  if (target.scale === "log-odds") return `the log-odds of ${target.classes[1]}`;
  return target.scale === "log" ? `the log of ${target.name}` : target.name;
}

/** The class whose chance the reports give: a binary model's second, or else the favourable or the first. */
export const scoredClass = (target) =>
  target.scale === "log-odds" ? target.classes[1] : (target.favourable ?? target.classes[0]);

/** How the threshold decides, as a sentence. */
export function thresholdRule(target) {
  const { scale, classes, threshold, favourable, name } = target;
  if (scale === "logit") return "The likeliest class is predicted.";
  if (scale === "log-odds")
    return `“${classes[1]}” is predicted when its chance is ${exact(threshold * 100)}% or more.`;
  if (threshold == null) return "There is no threshold, so it gives an amount and makes no decision.";
  if (favourable == null) return `The threshold is a predicted ${name} of ${exact(threshold)}.`;
  return `A predicted ${name} ${favourable === "high" ? "at or above" : "below"} ${exact(threshold)} is favourable.`;
}

/** Of the groups that are large enough to rely on. */
export function lowestRatio(groups) {
  const ratios = groups
    .filter((group) => !group.small && group.group != null && group.ratio != null)
    .map((group) => group.ratio);
  return ratios.length > 1 ? Math.min(...ratios) : null;
}
