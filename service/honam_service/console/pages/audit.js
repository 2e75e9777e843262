import { encoded, get, may, post } from "../api.js";
import { actionForm, card, facts, field, h, muted, note, outlet, stack, table } from "../dom.js";
import { cell, modelLink, number, prediction, scaleName, time } from "../format.js";
import { decision } from "./case.js";
import { historyTable } from "./models.js";

async function matches(place, query) {
  const page = await get("audit", { ...query, limit: 25 });
  if (!page.items.length) return card("No decisions found", muted("Decisions are recorded by /explain. An id must match exactly."));
  const rows = page.items.map((record) => [
    h("a", { href: encoded`#/audit/${record.audit_id}` }, time(record.time)), record.id, record.model, prediction(record.result), record.key_name,
  ]);
  const older = page.next && h("button.link", { onclick: () => place.show(() => matches(place, { ...query, cursor: page.next })) }, "Older decisions");
  return card(null, table("Decisions", ["Decided", "Caller's id", "Version", "Prediction", "Key"], rows), older);
}

export function auditPage() {
  const [id, model, results] = [h("input"), h("input"), outlet()];
  const find = async () => {
    const query = { id: id.value.trim(), model: model.value.trim() };
    // A caller's id can look like an audit id, so it is tried as that first.
    if (!/^[0-9a-f]{32}$/.test(query.id) || (await get("audit", { id: query.id, limit: 1 })).items.length) return matches(results, query);
    location.hash = encoded`#/audit/${query.id}`;
  };
  results.show(find);
  return [h("h1", {}, "Audit"), actionForm("Find", [field("Audit id, or the caller's id", id), field("Model", model, "optional")], find, results)];
}

function verdict(replay) {
  if (replay.error) throw new Error(`It could not be recomputed. ${replay.error.message}`);
  if (replay.matches) return note(`It matches: ${replay.model} gives the same prediction, reasons and numbers.`);
  if (replay.model === replay.recorded_model) throw new Error(`It does not match. These differ: ${replay.differences.join(", ")}.`);
  return note(`${replay.flipped ? "The decision would flip" : "No flip"}: ${replay.model} predicts ${prediction(replay.result)}, with a score of ${number(replay.result.score)}.`);
}

export async function decisionPage(auditId) {
  const record = await get(encoded`audit/${auditId}`);
  const target = may("read") && (await get(encoded`models/${record.model}`)).target;
  const against = h("input");
  const replay = async () => verdict(await post(encoded`audit/${auditId}/replay`, { against: against.value.trim() || null }));
  const about = facts([
    ["Decided", time(record.time)], ["Version", modelLink(record.model)], ["Caller's id", record.id], ["Key", record.key_name],
    ["Route", record.source], ["Reference", record.result.reasons && record.options.reference], ["Audit id", record.audit_id],
    ["Release", `${record.release}, on ${record.backend}`],
  ]);
  const inputs = facts(Object.entries(record.inputs).map(([name, value]) => [name, cell(value)]));
  return [
    h("h1", {}, `Decision ${record.id ?? record.audit_id}`),
    h("div.sidebar", {},
      stack(card("Record", about), card("Inputs, as sent", inputs)),
      stack(
        decision(record.result, record.warnings, target ? scaleName(target, record.result.explained_class) : "Score"),
        card("Replay", actionForm("Replay", field("Against another version", against, "optional"), replay)))),
    card("Who had made and approved this version",
      !record.was_promoted && note(`${record.model} had never been promoted when it made this decision.`),
      historyTable(record.history)),
  ];
}
