// Masks, thresholds, comparisons and promotions.

import { encoded, everyItem, get, lacking, may, post, send } from "../api.js";
import { actionForm, card, field, figures, finder, h, muted, note, outlet, select, stack, table } from "../dom.js";
import { METRICS, count, modelLink, number, percent, signed } from "../format.js";
import { disparity } from "./reports.js";

const reasonInput = () => h("input", { required: true, maxlength: 2000, autocomplete: "off" });

function comparison({ rows, before, after, flipped, notes }, names = ["Before", "After"]) {
  const said = notes.map((text) => note(text));
  if (!before) return said;
  const means = typeof before.mean_prediction === "number"
    ? [["Mean prediction", before.mean_prediction, after.mean_prediction]]
    : Object.keys(before.mean_prediction).map((label) => [`Mean chance of ${label}`, before.mean_prediction[label], after.mean_prediction[label]]);
  const decisions = [["Threshold", "threshold"], ["Approval rate", "approval_rate"], ["Share at or above the threshold", "positive_rate"]]
    .map(([title, key]) => [title, before[key], after[key]]);
  const measures = [...[...METRICS].map(([key, title]) => [title, before.metrics[key], after.metrics[key]]), ...means, ...decisions];
  const lines = measures.filter(([, , now]) => now != null).map(([title, was, now]) => [title, number(was), number(now), was == null ? "–" : signed(now - was)]);
  const flips = flipped && figures([
    ["Decisions flipped", `${count(flipped.rows)} (${percent(flipped.share)})`],
    ["To favourable", count(flipped.to_favourable)],
    ["To unfavourable", count(flipped.to_unfavourable)],
  ]);
  return [
    said,
    card(`On ${count(rows)} held-out rows`, flips, table("Metrics", ["Measure", ...names.map((name) => `#${name}`), "#Change"], lines)),
    before.fairness.columns.map(({ column }, index) => h("div.columns", {},
      [before, after].map((side, place) => card(`${column}: ${names[place]}`, disparity(side.fairness.columns[index], true))))),
  ];
}

export function promotion({ id }, done) {
  const [name, number] = id.split("@");
  const [alias, reason] = [h("input", { required: true, value: "production" }), reasonInput()];
  const promote = async () => {
    const answer = await send("PUT", encoded`models/${name}/aliases/${alias.value.trim()}`, { body: { version: +number, reason: reason.value } });
    const { changed } = await answer.json();
    await done?.();
    if (!changed) return note(`${name}@${alias.value.trim()} is `, modelLink(id), " already, so nothing changed.");
    return note(`${name}@${alias.value.trim()} is now `, modelLink(id), ".");
  };
  const form = actionForm("Promote", [field("Alias", alias), field("Reason to promote", reason)], promote);
  return card(`Promote ${id}`, muted("Callers of the alias get this version within a second."), may("admin") ? form : muted(lacking("admin")));
}

/** Preview, then publish exactly what was previewed, then promote. Any edit takes the later steps away. */
function derivationPage(path, title, help, controls, change) {
  if (!may("admin")) return note(lacking("admin"));
  const steps = outlet();
  const preview = async () => {
    const [body, reason] = [change(), reasonInput()];
    const { report } = await post(path, { ...body, dry_run: true });
    const publish = async () => {
      const variant = await post(path, { ...body, reason: reason.value });
      return [note(modelLink(variant.id), variant.created ? " is published. No alias names it until it is promoted." : " exists already, with this same change."), promotion(variant)];
    };
    const [form, published] = actionForm("Publish", field("Reason to publish", reason), publish);
    return [comparison(report), card("Publish as a new version", form), published];
  };
  const [form] = actionForm("Preview", controls, preview, steps);
  form.classList.replace("row", "stack");
  steps.ariaLive = "off";
  form.addEventListener("input", ({ target }) => target.type !== "search" && steps.show(() => null));
  return stack(card(title, muted(help), form), steps);
}

export function maskPage({ id, schema, protected: guarded }) {
  const boxes = schema.features.map(({ name }) => [name, h("label.check", {}, h("input", { type: "checkbox" }), name, guarded.includes(name) && h("small", {}, "protected"))]);
  const method = select([["mean", "Average them out"], ["zero", "Set them to zero, as in the paper"]], "mean");
  const controls = [
    boxes.length > 12 && h("div.row", {}, finder("Find a feature", boxes)),
    h("fieldset.choices", { "aria-label": "Features to remove" }, boxes.map(([, label]) => label)),
    h("div.row", {}, field("Method", method)),
  ];
  const change = () => {
    const features = boxes.filter(([, label]) => label.control.checked).map(([name]) => name);
    if (!features.length) throw new Error("Choose at least one feature to remove.");
    return { features, method: method.value };
  };
  const help = "There is no retraining. Other features may still carry the same information, and the preview lists them.";
  return derivationPage(encoded`models/${id}/mask`, "Remove features", help, controls, change);
}

export function thresholdPage({ id, task, target }) {
  if (task === "multiclass") return card("No threshold", muted("A multiclass model predicts its likeliest class."));
  const input = h("input", { type: "number", step: "any", required: true, value: target.threshold });
  const help = task === "binary" ? `${target.classes[1]} is predicted at or above this probability.` : `A cutoff in the units of ${target.name}.`;
  return derivationPage(encoded`models/${id}/threshold`, "Move the cutoff", help, h("div.row", {}, field("New threshold", input)), () => ({ threshold: input.valueAsNumber }));
}

export async function comparePage({ id, name, parent }) {
  const others = (await everyItem("models")).filter((version) => version.id !== id);
  if (!others.length) return card("Nothing to compare with", muted("The registry holds no other version."));
  const first = parent ?? others.findLast((version) => version.name === name)?.id ?? "";
  const compare = async (other) => other && comparison(await get(encoded`models/${other}/comparison`, { against: id }), [other, id]);
  const report = outlet(() => compare(first));
  const onchange = ({ target }) => report.show(() => compare(target.value));
  return [h("div.row", {}, field("Compare with", select([["", "Choose a version"], ...others.map((version) => version.id)], first, { onchange }))), report];
}
