// How numbers, times and names are written.

import { encoded } from "./api.js";
import { h } from "./dom.js";

export const METRICS = new Map(Object.entries({
  auroc: "AUROC", auprc: "AUPRC", r2: "R²", r_absolute: "R-absolute", rmse: "RMSE", accuracy: "Accuracy",
  log_loss: "Log loss", brier: "Brier score",
  gamma_deviance: "Gamma deviance", tweedie_deviance: "Tweedie deviance", poisson_deviance: "Poisson deviance",
}));

export function number(value) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const digits = size >= 1000 ? 0 : size >= 10 ? 1 : 3;
  if (size > 1e-9 && size < 0.0005) return value.toExponential(1).replaceAll("-", "−");
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return value.toLocaleString("en", options).replace("-", "−");
}

export const signed = (value) => (value > 1e-9 ? "+" : "") + number(value);
export const count = (value) => value?.toLocaleString("en");
export const percent = (value) =>
  value == null ? "–" : value.toLocaleString("en", { style: "percent", minimumFractionDigits: 1, signDisplay: "negative" }).replace("-", "−");
export const cell = (value) => (value == null || value === "" ? "(missing)" : String(value));
export const prediction = (result) => (result.probabilities ? String(result.prediction) : number(result.prediction));
export const time = (text) => h("time", { datetime: text }, `${new Date(text).toISOString().slice(0, 19).replace("T", " ")} UTC`);
export const termName = (features) => features.join(" × ");
export const modelLink = (id, tab = "overview", text = id) => h("a", { href: encoded`#/model/${id}/${tab}` }, text);
export const metricPairs = (metrics) => [...METRICS].filter(([key]) => metrics[key] != null).map(([key, name]) => [name, number(metrics[key])]);

/** What a score measures, such as “log-odds of default”. */
export function scaleName(target, label = target.classes[1]) {
  if (target.classes.length) return `${target.scale} of ${label}`;
  return target.scale === "log" ? `log of ${target.name}` : target.name;
}
