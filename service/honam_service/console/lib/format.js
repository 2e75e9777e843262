// How numbers, times and names are written. Numbers follow the rules of honam/display/formats.py.

const ROUNDING = 1e-9;

const written = (value, options) =>
  value?.toLocaleString("en", { signDisplay: "negative", ...options }).replace("-", "−") ?? "–";

export function number(value) {
  const size = Math.abs(value);
  if (size > ROUNDING && size < 0.0001) return value.toExponential(1).replace("e-", "e-0").replaceAll("-", "−");
  if (size > ROUNDING && size < 0.01) return value.toPrecision(2).replace("-", "−");
  const decimals = [10, 100, 1000].filter((limit) => size < limit).length;
  return written(value, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

export const percent = (value, decimals = 1) => written(value, { style: "percent", minimumFractionDigits: decimals });
/** With all its digits, for a figure that somebody set. */
export const exact = (value) => written(value, { maximumSignificantDigits: 15 });
export const signed = (value) => (value > ROUNDING ? "+" : "") + number(value);
export const count = (value) => value?.toLocaleString("en");
export const cell = (value) => (value == null || value === "" ? "(missing)" : String(value));
export const time = (text) => `${new Date(text).toISOString().slice(0, 19).replace("T", " ")} UTC`;
export const titled = (text) => text[0].toUpperCase() + text.slice(1);
export const termName = (features) => features.join(" × ");
export const prediction = (result) => (result.probabilities ? String(result.prediction) : number(result.prediction));

export const metricPairs = ({ metrics, metric_names: names }) =>
  Object.entries(names).map(([key, name]) => [name, number(metrics[key])]);

export const eventName = (target) => `${target.name} = ${target.classes[1]}`;
export const byHorizon = (target, horizon = target.horizons[0]) => `by ${target.duration} = ${exact(horizon)}`;

/** What a score measures, such as “the log-odds of default”. */
export function scaleName(target, label) {
  if (target.scale === "logit") return `the logit of class ${label}`;
  if (target.horizons) return `the log hazard ratio of ${eventName(target)}`;
  if (target.scale === "log-odds") return `the log-odds of ${target.classes[1]}`;
  return target.scale === "log" ? `the log of ${target.name}` : target.name;
}
