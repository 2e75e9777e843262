import { lacking, may, post } from "../api.js";
import { waterfallChart } from "../charts.js";
import { card, field, figures, finder, h, muted, note, outlet, select, table } from "../dom.js";
import { cell, number, percent, prediction, scaleName } from "../format.js";

const PAUSE_MS = 150;

const withoutRow = ({ message }) => message.replace(/^Row \d+, /, "");

/** One decision, as a what-if and an audit record both show it. */
export function decision(result, warnings, scale) {
  const chances = Object.entries(result.probabilities ?? {}).map(([label, chance]) => [`Chance of ${label}`, percent(chance)]);
  const side = result.reaches_threshold == null ? null : result.reaches_threshold ? "Reached" : "Not reached";
  const reasons = result.reasons?.map((reason) => [reason.text, reason.code, cell(reason.value), number(reason.shortfall)]);
  return [
    card(null, h("div", { role: "status" }, figures([["Prediction", prediction(result)], ["Threshold", side], ...chances])), warnings.map((warning) => note(withoutRow(warning)))),
    result.features && card("From baseline to score", waterfallChart(result, scale)),
    reasons && card("Reasons", reasons.length ? table("Reasons", ["Most adverse first", "Code", "Value", "#Shortfall"], reasons) : muted("No feature counts against this case.")),
  ];
}

/** Values go as text, which the server reads by its one set of rules. An empty one is a missing value. */
function control(feature) {
  const { name, kind, typical } = feature;
  const noTerm = feature.optional && "has no term, and so no effect";
  if (kind === "numeric") {
    const codes = feature.special_codes ? `; codes ${feature.special_codes.join(", ")}` : "";
    const range = feature.min == null ? "required" : `${+feature.min.toPrecision(7)} to ${+feature.max.toPrecision(7)}${codes}`;
    return field(name, h("input", { value: typical, autocomplete: "off" }), noTerm || range);
  }
  const values = kind === "boolean" ? ["false", "true"] : (feature.categories ?? []);
  return field(name, select([...values, ["", "(missing)"]], String(typical ?? values[0] ?? "")), noTerm);
}

export function casePage({ id, schema, target }) {
  if (!may("predict")) return note(lacking("predict"));
  const offset = schema.offset ? [{ name: schema.offset.name, kind: "numeric", typical: +schema.offset.is_exposure }] : [];
  const fields = [...schema.features, ...offset].map((feature) => [feature.name, control(feature)]);
  const hasCutoff = target.favourable != null && schema.references.includes("cutoff");
  const reference = select([["all", "All applicants"], ["cutoff", "Those just past the cutoff"]], "all");
  const ask = async () => {
    const row = Object.fromEntries(fields.map(([name, label]) => [name, label.control.value]));
    const asked = post("explain", { model: id, rows: [row], record: false, reference: reference.value });
    const { results: [result], warnings } = await asked.catch((error) => Promise.reject(new Error(withoutRow(error))));
    return decision(result, warnings, scaleName(target, result.explained_class));
  };
  const answer = outlet(ask);
  let pending;
  const oninput = () => (clearTimeout(pending), (pending = setTimeout(() => answer.show(ask), PAUSE_MS)));
  const form = card("A what-if", muted("It starts from typical values, and nothing is recorded."),
    fields.length > 12 && finder("Find a feature", fields),
    h("div.fields", { oninput }, fields.map(([, label]) => label), hasCutoff && field("Reasons compare with", reference)));
  return h("div.sidebar", {}, form, answer);
}
