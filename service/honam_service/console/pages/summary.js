// A version's summary, for the class that the address names.

import { useView, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { termName } from "../lib/format.js";
import { ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { useReport } from "../lib/requests.js";

const MAX_CHARTED_FEATURES = 4;

/** The request, and for a multiclass model a field that chooses the class. */
export function useSummary({ id, task, target: { classes } }) {
  const view = useView();
  const request = useReport(route`models/${id}/summary`, { class: view.get("class") });
  const chosen = view.get("class") || (request.data?.explained_class ?? "");
  const hint = "Each class has its own terms, and can rank them differently";
  const field = html`<${ViewSelect} name="class" label="Class" hint=${hint} options=${classes} value=${chosen} />`;
  return [request, task === "multiclass" && field];
}

/** A term's name, as a link to its chart. */
export function termLink(id, features, label) {
  if (features.length > MAX_CHARTED_FEATURES) return termName(features);
  const [tab, key] = features.length === 1 ? ["features", "feature"] : ["interactions", "term"];
  return html`<a href=${versionLink(id, tab, { [key]: features, class: label })}>${termName(features)}</a>`;
}
