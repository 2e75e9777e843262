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
export const multiplier = (effect) => `×${number(Math.exp(effect))}`;
export const count = (value) => value?.toLocaleString("en");
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const cell = (value) => (value == null || value === "" ? "(missing)" : String(value));
export const time = (text) => `${new Date(text).toISOString().slice(0, 19).replace("T", " ")} UTC`;
export const titled = (text) => text[0].toUpperCase() + text.slice(1);
export const termName = (features) => features.join(" × ");
export const prediction = (result) => (result.probabilities ? String(result.prediction) : number(result.prediction));

export const metricPairs = ({ metrics, metric_names: names }) =>
  Object.entries(names).map(([key, name]) => [name, number(metrics[key])]);

export const eventName = (target) => `${target.name} = ${target.classes[1]}`;
export const byHorizon = (target, horizon = target.horizons[0]) => `by ${target.duration} = ${exact(horizon)}`;

/** Whether adding to the score multiplies the prediction or the hazard. */
export const multiplies = ({ scale }) => scale === "log" || scale === "log-hazard";

/** What a score is, in a sentence. */
export function scoreMeaning(target, label) {
  const meanings = {
    "log-odds": () => `the logarithm of the odds of “${target.classes[1]}”: 0 is an even chance, and 1 is 73%`,
    logit: () => `how much counts towards class “${label}”. The class with the highest score is predicted`,
    "log-hazard": () => `the logarithm of how much faster ${eventName(target)} comes than at a score of 0`,
    log: () => `the logarithm of the predicted ${target.name}, so adding 0.1 to it multiplies that by 1.105`,
    target: () => `the predicted ${target.name} itself`,
  };
  return `The score is ${meanings[target.scale]()}.`;
}

/** What a rise in the score does, as it follows “A higher score”. A `model` has a `target` and a `rule`. */
export function riseEffect({ target, rule }, label) {
  if (target.scale === "logit") return `counts towards class “${label}”`;
  const ofClass = target.horizons ? `the risk of ${eventName(target)}` : `the chance of “${target.classes[1]}”`;
  const raises = `raises ${target.classes.length ? ofClass : `the predicted ${target.name}`}`;
  if (rule.higher_is_favourable == null) return raises;
  return `${raises}, which is ${rule.higher_is_favourable ? "better" : "worse"} for the person`;
}
