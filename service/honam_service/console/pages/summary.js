// A version's summary, and the way from a term to its chart.

import { versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { anchor, breakable } from "../lib/elements.js";
import { termName } from "../lib/format.js";
import { useReport } from "../lib/requests.js";

const MAX_CHARTED_FEATURES = 4;

export const IMPORTANCE = "How far the term moves the score, on average, up or down.";

/** `label` is a multiclass model's class. */
export const useSummary = ({ id }, label) => useReport(route`models/${id}/summary`, { class: label });

/** A term's name, as a link to its chart. */
export function termLink(id, features) {
  if (features.length > MAX_CHARTED_FEATURES) return termName(features);
  const [tab, key] = features.length === 1 ? ["features", "feature"] : ["interactions", "term"];
  return anchor(versionLink(id, tab, { [key]: features }), breakable(termName(features)));
}
