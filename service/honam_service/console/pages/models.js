import { encoded, everyItem } from "../api.js";
import { card, finder, h, longTable, muted, outlet, tag } from "../dom.js";
import { metricPairs, modelLink, time } from "../format.js";

export function origin(version) {
  if (!version.parent) return version.origin === "imported" ? "Imported" : "Trained";
  const changes = { masked: `, without ${version.masked.join(", ")}`, thresholded: ", with a new threshold", edited: ", edited", reworded: ", reworded" };
  return ["From ", modelLink(version.parent), changes[version.origin]];
}

export function historyTable(events) {
  const change = ({ action, alias, details }) => {
    const verb = action[0].toUpperCase() + action.slice(1).replace("_", " ");
    if (action === "unaliased") return `Alias ${alias} removed`;
    if (action === "edited" || action === "reworded") return details.descriptions.join("; ");
    if (action === "thresholded") return `Threshold set to ${details.threshold}`;
    return alias ? `${verb} as ${alias}` : [verb, [...(details.features ?? []), ...(details.interactions ?? []).map((term) => term.join(" × "))].join(", ")].join(" ");
  };
  const rows = events.map((event) => [time(event.time), modelLink(`${event.name}@${event.version}`), change(event), event.actor, event.reason]);
  return longTable("History", ["When", "Version", "What", "Who", "Why"], rows);
}

export const history = async (name) => historyTable(await everyItem(encoded`models/${name}/history`));

function family(name, versions) {
  const rows = versions.toReversed().map((version) => [
    modelLink(version.id),
    version.aliases.map((alias) => tag(alias)),
    origin(version),
    metricPairs(version.metrics).slice(0, 2).map((pair) => pair.join("\u00a0")).join(" · ") || "Not measured",
    [time(version.created_at), ` by ${version.actor}`],
  ]);
  const past = outlet();
  const ontoggle = ({ target }) => target.open && past.show(() => history(name));
  const headers = ["Version", "Aliases", "Lineage", "Held-out metrics", "Made"];
  const listed = h("div.versions", {}, longTable(`Versions of ${name}`, headers, rows, 8));
  return card(name, listed, h("details", { ontoggle }, h("summary", {}, "History"), past));
}

export async function modelsPage() {
  const families = Map.groupBy(await everyItem("models"), (version) => version.name);
  const cards = [...families].map(([name, versions]) => [name, family(name, versions)]);
  const empty = card("No models yet", muted("Train one with “honam train FILE --target COLUMN --name NAME”, or try “honam demo”."));
  return [h("h1", {}, "Models"), cards.length > 3 && h("div.row", {}, finder("Find a model", cards)), cards.length ? cards.map(([, each]) => each) : empty];
}
