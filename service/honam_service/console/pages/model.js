import { encoded, get, send } from "../api.js";
import { calibrationChart, importanceChart } from "../charts.js";
import { actionForm, card, facts, figures, fill, h, muted, outlet, tag } from "../dom.js";
import { count, metricPairs, modelLink, scaleName, time } from "../format.js";
import { casePage } from "./case.js";
import { comparePage, maskPage, promotion, thresholdPage } from "./changes.js";
import { featuresPage, interactionsPage } from "./learned.js";
import { history, origin } from "./models.js";
import { driftPage, fairnessPage } from "./reports.js";

async function importances(version) {
  const { features, interactions } = await get(encoded`models/${version.id}/importances`);
  const terms = [...features, ...interactions].filter((term) => term.importance > 0).sort((one, two) => two.importance - one.importance);
  return importanceChart(terms.slice(0, 12), version.task === "multiclass" ? "logit" : scaleName(version.target));
}

function overviewPage(version) {
  const { metrics, target, training } = version;
  const measured = metricPairs(metrics);
  const about = facts([
    ["Predicts", [target.name, target.classes.join(", ")].filter(Boolean).join(": ")],
    ["Threshold", target.threshold],
    ["Favourable", target.favourable?.toString()],
    ["Model", `${version.kind === "compact" ? "Compact HONAM" : version.kind.toUpperCase()} of order ${version.order}, with ${version.schema.features.length} features`],
    ["Lineage", origin(version)],
    ["Made", [time(version.created_at), ` by ${version.actor}`]],
    ["Why", version.reason],
    ["Data", training.data && `${training.data.file}, ${count(training.rows?.train)} training rows`],
    ["File's SHA-256", version.sha256],
  ]);
  const past = outlet(() => history(version.name));
  const showPromotion = async () => {
    const { aliases } = await get(encoded`models/${version.id}`);
    fill(document.querySelector(".aliases"), aliases.map((alias) => tag(alias)));
    past.show(() => history(version.name));
  };
  return [
    card("On held-out rows", measured.length ? figures(measured) : muted("This version was stored without metrics.")),
    h("div.columns", {},
      card("Most important terms", muted("How far each moves the score, on average."), outlet(() => importances(version))),
      metrics.reliability && card("Calibration", muted("Each point is one of up to ten groups of the held-out rows."), calibrationChart(metrics.reliability)),
      card("About", about),
      promotion(version, showPromotion)),
    card("History", past),
  ];
}

const TABS = new Map([
  ["overview", ["Overview", overviewPage]],
  ["features", ["Features", featuresPage]],
  ["interactions", ["Interactions", interactionsPage]],
  ["fairness", ["Fairness", fairnessPage]],
  ["drift", ["Drift", driftPage]],
  ["case", ["Try a case", casePage]],
  ["mask", ["Mask", maskPage]],
  ["threshold", ["Threshold", thresholdPage]],
  ["compare", ["Compare", comparePage]],
]);

async function downloadCard(version) {
  const href = URL.createObjectURL(await (await send("GET", encoded`models/${version.id}/card`)).blob());
  h("a", { href, download: `${version.name}-${version.version}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function modelPage(id, wanted) {
  const version = await get(encoded`models/${id}`);
  const current = TABS.has(wanted) ? wanted : "overview";
  const links = [...TABS].map(([tab, [title]]) => Object.assign(modelLink(version.id, tab, title), { ariaCurrent: tab === current ? "page" : null }));
  const download = h("div", {}, actionForm("Download model card", [], () => downloadCard(version)));
  download.querySelector("button").classList.add("quiet");
  return [
    h("div.row.title", {}, h("h1", {}, version.id), h("span.aliases", {}, version.aliases.map((alias) => tag(alias))), download),
    h("nav.tabs", { "aria-label": "This version" }, links),
    outlet(() => TABS.get(current)[1](version)),
  ];
}
