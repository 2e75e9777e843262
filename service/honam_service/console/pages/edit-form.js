// The form that builds one edit, as POST /models/{id}/edit takes it.

import { Fault } from "../lib/api.js";
import { muted } from "../lib/elements.js";
import { riseEffect } from "../lib/format.js";
import { Form, faultIn, readNumber, readWhole, SelectField, TextField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { useAction } from "../lib/requests.js";
import { levelsOf } from "../lib/schema.js";

const RANGE = ["from", "to"];
const MAX_BANDS = 64;

/** `keys` are its fields, of which it needs one of `needs`. `takesLevel` marks those that a category can have too. */
export const OPERATIONS = new Map(
  Object.entries({
    monotone: {
      title: "Make monotone",
      about: "The nearest curve that only rises, or only falls.",
      keys: ["direction", ...RANGE],
      takesClass: true,
    },
    cap: {
      title: "Cap",
      about: "A number past the cap is scored as the cap.",
      keys: ["above", "below"],
      needs: ["above", "below"],
    },
    smooth: {
      title: "Smooth",
      about: "A moving average of the curve.",
      keys: ["strength", ...RANGE],
      needs: ["strength"],
    },
    flatten: {
      title: "Flatten",
      about: "One level over a range, which the rest of the curve is joined to.",
      keys: RANGE,
    },
    set: {
      title: "Set",
      about: "There, the feature adds just this.",
      keys: ["value", ...RANGE],
      needs: ["value"],
      takesClass: true,
      takesLevel: true,
    },
    shift: {
      title: "Shift",
      about: "There, this is added to the score.",
      keys: ["value", ...RANGE],
      needs: ["value"],
      takesClass: true,
      takesLevel: true,
    },
    band: {
      title: "Cut into bands",
      about: "Constant within each band. Under a count, each has 5% of the rows or more.",
      keys: ["count", "edges"],
      needs: ["count", "edges"],
    },
    group: {
      title: "Group categories",
      about: "Categories with like effects share one, and each group has 5% of the rows or more.",
      keys: ["count"],
      needs: ["count"],
    },
    calibrate: {
      title: "Calibrate the baseline",
      about: "Every score moves alike, so that the held-out rows have this mean prediction.",
      keys: ["mean"],
      needs: ["mean"],
    },
  }),
);

const LABELS = {
  from: ["From", "Optional, and included"],
  to: ["Up to", "Optional, and included"],
  above: ["Flat above"],
  below: ["Flat below"],
  strength: ["Strength", "1 is light, and 5 is heavy"],
  count: ["Most bands"],
  mean: ["Mean prediction", "For a label, its chance, as in 0.04"],
  edges: ["Or the edges", "With spaces between, as in 25 35 50"],
};

/** Pairs of a level as an edit names it, and its text. A number's first choice is a range, which has no level. */
function placesOf(feature) {
  const hasRare = feature.pooled_count && !feature.categories?.some((name) => name.toLowerCase() === "rare");
  return [
    ...(feature.kind === "numeric" ? [[undefined, "A range of amounts"]] : []),
    ...levelsOf(feature),
    ...(hasRare ? [["rare", "(rare ones)"]] : []),
  ];
}

function readValue(key, text) {
  if (key === "edges") return text.split(/\s+/).map((edge) => readNumber(edge, key));
  if (key === "count") return readWhole(text, key, 2, MAX_BANDS);
  const value = readNumber(text, key);
  if (key === "strength" && value <= 0) throw new Fault("Write a number above 0.", { field: key });
  return value;
}

/** What the server would refuse too, but here the message can stand by its field. */
function checkTogether({ from, to, above, below, count, edges, mean }, target) {
  if (from > to) throw new Fault("This is below “From”.", { field: "to" });
  if (below > above) throw new Fault("This must not be higher than “Flat above”.", { field: "below" });
  if (count && edges) throw new Fault("Give the most bands or the edges, and not both.", { field: "edges" });
  if (edges?.some((edge, place) => edge <= edges[place - 1]))
    throw new Fault("Write them from the lowest to the highest, each once.", { field: "edges" });
  if (target.classes.length && (mean <= 0 || mean >= 1))
    throw new Fault("Write a chance between 0 and 1.", { field: "mean" });
}

function suits(op, { kind }, target) {
  if (op === "calibrate") return target.scale !== "logit";
  if (op === "group") return kind === "categorical" || kind === "ordered";
  return kind === "numeric" || OPERATIONS.get(op).takesLevel || (op === "monotone" && kind === "ordered");
}

/** `trend` is the way that the feature's curve mostly runs. */
export function EditForm({ feature, version, label, trend, onAdd }) {
  const { target } = version;
  const [typed, setTyped] = useState({});
  const type = (key) => (text) => setTyped((earlier) => ({ ...earlier, [key]: text }));
  const isNumber = feature.kind === "numeric";
  const offered = [...OPERATIONS].filter(([op]) => suits(op, feature, target));
  const op = typed.op ?? offered[0][0];
  const { about, needs, takesClass, takesLevel, keys: everyKey } = OPERATIONS.get(op);
  const levels = takesLevel ? placesOf(feature) : [];
  const level = levels[typed.level ?? 0]?.[0];
  const keys = everyKey.filter((key) => (isNumber && level === undefined) || !RANGE.includes(key));
  const direction = typed.direction ?? trend ?? "increasing";
  const action = useAction(async () => {
    const given = keys.filter((key) => key !== "direction" && typed[key]?.trim());
    if (needs && !needs.some((key) => given.includes(key))) throw new Fault("Write a number.", { field: needs[0] });
    const values = Object.fromEntries(given.map((key) => [key, readValue(key, typed[key].trim())]));
    checkTogether(values, target);
    await onAdd({
      op,
      ...(op !== "calibrate" && { feature: feature.name }),
      ...(op === "monotone" && { direction }),
      level,
      ...values,
      ...(takesClass && label != null && { class: label }),
    });
    setTyped({ op });
  });
  const field = (key) => {
    if (key === "direction")
      return html`
        <${SelectField}
          label="Direction"
          options=${["increasing", "decreasing"]}
          value=${direction}
          onChange=${type(key)}
        />
      `;
    const [title, hint] = key === "value" ? ["Amount", `Above zero ${riseEffect(version, label)}`] : LABELS[key];
    return html`
      <${TextField}
        key=${key}
        label=${op === "group" ? "Most groups" : title}
        hint=${hint}
        value=${typed[key] ?? ""}
        error=${faultIn(action, key)}
        onChange=${type(key)}
      />
    `;
  };
  return html`
    <${Form} action=${action} submit="Add edit" isQuiet>
      <div>
        <${SelectField}
          label="Edit"
          options=${offered.map(([name, { title }]) => [name, title])}
          value=${op}
          onChange=${type("op")}
        />
        ${muted(about)}
      </div>
      <div class="fields">
        ${
          levels.length > 1 &&
          html`
            <${SelectField}
              label="Where"
              options=${levels.map(([, text], index) => [index, text])}
              value=${typed.level ?? 0}
              onChange=${type("level")}
            />
          `
        }
        ${keys.map(field)}
      </div>
    <//>
  `;
}
