// What a model has learned: each feature's shape, and its interactions.

import { encoded, get } from "../api.js";
import { pairMap, shapeChart, surfaceChart } from "../charts.js";
import { card, field, finder, h, longTable, muted, outlet, select, whenSeen } from "../dom.js";
import { number, scaleName, termName } from "../format.js";

const MAPPED_FEATURES = 20;
const MAX_SHAPE_FEATURES = 4;

/** A multiclass model has terms for each class, so it gets a chooser. */
function forClass(version, draw) {
  const { target, task, id } = version;
  const show = async (label) => {
    const importances = await get(encoded`models/${id}/importances`, { class: label });
    return draw(importances, (features) => get(encoded`models/${id}/shape`, { features, class: label }), scaleName(target, label));
  };
  if (task !== "multiclass") return show();
  const place = outlet(() => show(target.classes[0]));
  const onchange = (event) => place.show(() => show(event.target.value));
  return [h("div.row", {}, field("Class", select(target.classes.map(String), null, { onchange }))), place];
}

export const featuresPage = (version) => forClass(version, ({ features }, shapeOf, scale) => {
  const optional = version.schema.features.filter((feature) => feature.optional).map((feature) => feature.name);
  const cards = features.filter((term) => !optional.includes(term.features[0])).map(({ features: [name], importance }) => {
    const place = outlet();
    const element = h("section.card.shape", {}, h("h2", {}, name), muted(`Importance ${number(importance)}`), place);
    return [name, whenSeen(element, () => place.show(async () => shapeChart(await shapeOf([name]), scale)))];
  });
  return [
    h("div.row", {}, finder("Find a feature", cards)),
    muted("What each value adds to the score, most important first. Grey bars show where the training rows lie. Each chart has its own scale."),
    h("div.columns", {}, cards.map(([, element]) => element)),
    optional.length > 0 && card("Features with no term",
      muted("These were not selected in training. They have no effect on the score, and a request may leave them out."),
      longTable("Features with no term", ["Feature"], optional.map((name) => [name]))),
  ];
});

export const interactionsPage = (version) => forClass(version, ({ features, interactions, ranking }, shapeOf, scale) => {
  if (!interactions.length) return card("No interactions", muted("This model is a sum of single features' effects."));
  const pairs = interactions.filter((term) => term.features.length === 2);
  const higher = interactions.filter((term) => term.features.length > 2);
  const surface = outlet();
  const draw = (names) => surface.show(async () =>
    card(termName(names), muted(`What they add together, beyond their smaller terms, in ${scale}.`), surfaceChart(await shapeOf(names))));
  const open = async (names) => (await draw(names), surface.scrollIntoView({ block: "nearest" }));
  const involved = new Set([...new Set(pairs.flatMap((term) => term.features))].slice(0, MAPPED_FEATURES));
  const mapped = features.map((term) => term.features[0]).filter((name) => involved.has(name));
  const opener = (term) => (term.features.length > MAX_SHAPE_FEATURES
    ? termName(term.features)
    : h("button.link", { onclick: () => open(term.features) }, termName(term.features)));
  const matching = (text) => {
    const listed = (title, terms) => {
      const rows = terms.filter((term) => termName(term.features).toLowerCase().includes(text)).map((term) => [opener(term), number(term.importance)]);
      return card(title, rows.length ? longTable(title, ["Term", "#Importance"], rows, 10) : muted("None."));
    };
    return h("div.columns", {}, listed("Pairs", pairs), listed("Three features or more", higher));
  };
  const tables = outlet(() => matching(""));
  const oninput = ({ target }) => tables.show(() => matching(target.value.trim().toLowerCase()));
  const strongest = interactions.find((term) => term.features.length <= MAX_SHAPE_FEATURES);
  if (strongest) draw(strongest.features);
  const scope = features.length > mapped.length ? `The ${mapped.length} features of the strongest pairs. ` : "";
  return [
    h("div.columns", {}, pairs.length > 0 && card("Importance of each pair", muted(`${scope}Choose a cell to see its surface.`), pairMap(mapped, pairs, open)), surface),
    h("div.row", {}, field("Find an interaction", h("input", { type: "search", oninput }))),
    ranking === "shortlist" && muted("This model has too many terms to rank, so these are the ones that were strongest in training."),
    tables,
  ];
});
