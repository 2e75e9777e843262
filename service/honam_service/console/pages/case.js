import { useView } from "../lib/address.js";
import { send } from "../lib/api.js";
import { Card, muted } from "../lib/elements.js";
import { cell, titled } from "../lib/format.js";
import { COMMA_ADVICE, fitting, SelectField, TextField, useSearch, ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useRequest } from "../lib/requests.js";
import { sentColumns } from "../lib/schema.js";
import { keepDraft, useDraft } from "../lib/session.js";
import { Explanation, isFavourable, REFERENCES, Verdict } from "./decision.js";
import { Recourse } from "./recourse.js";

const PAUSE_MS = 150;
const SEARCHED_FIELDS = 12;

/** A message that stands by its field need not name it. */
const aboutField = (message) => titled(message.replace(/^(Row \d+, )?('[^']*'|"[^"]*"): /, ""));

/** The server names one bad value at a time, so each is put back to its `typical` one to learn of the next. */
async function explainOrFindFaults(path, { body, typical, signal }) {
  const [usual, faults] = [new Map(typical), new Map()];
  let [row] = body.rows;
  for (;;) {
    try {
      const answer = await send("POST", path, { body: { ...body, rows: [row] }, signal });
      return faults.size ? { faults, warnings: answer.warnings } : { faults, ...answer };
    } catch (error) {
      const name = error.details?.feature;
      if (!usual.has(name) || faults.has(name)) {
        if (faults.size && !error.canRetry) return { faults, warnings: [] };
        throw error;
      }
      faults.set(name, aboutField(error.details.rows?.[0].message ?? error.message));
      row = { ...row, [name]: usual.get(name) };
    }
  }
}

/** Values go as text, which the server reads by its one set of rules. An empty one is a missing value. */
function Input({ feature, was, ...state }) {
  const { name, kind, min, max, special_codes: codes } = feature;
  const hinted = (usual) => (was === undefined ? usual : html`<mark>Changed by the plan, from ${cell(was)}</mark>`);
  if (kind === "date")
    return html`<${TextField} label=${name} hint=${hinted("A date, such as 2024-01-31")} ...${state} />`;
  if (kind !== "numeric") {
    const values = kind === "boolean" ? ["false", "true"] : (feature.categories ?? []);
    return html`<${SelectField} label=${name} hint=${hinted()} options=${[...values, ["", "(missing)"]]} ...${state} />`;
  }
  if (state.error && state.value.includes(",")) state.error += ` ${COMMA_ADVICE}`;
  const range = feature.hint ?? `${Number(min.toPrecision(7))} to ${Number(max.toPrecision(7))}`;
  const hint = codes ? `${range}; codes ${codes.join(", ")}` : range;
  return html`<${TextField} label=${name} hint=${hinted(hint)} ...${state} />`;
}

/** Makes these `values` the model's what-if, with a plan's `changes` made to them. */
export function startCase(name, values, changes) {
  keepDraft(
    `case ${name}`,
    [...values, ...changes].map(([feature, value]) => [feature, value ?? ""]),
  );
  keepDraft(
    `before plan ${name}`,
    changes.map(([feature]) => [feature, values.get(feature) ?? ""]),
  );
}

function inputsOf(schema) {
  const [used, offset] = [sentColumns(schema), schema.offset];
  if (!offset) return used;
  return [
    {
      name: offset.name,
      kind: "numeric",
      typical: Number(offset.is_exposure),
      hint: offset.is_exposure ? "The exposure" : "The offset",
    },
    ...used,
  ];
}

function Outcome({ version, answer: { faults, warnings, results } }) {
  if (faults.size)
    return html`<p class="error" role="status">No decision until you correct ${[...faults.keys()].join(", ")}.</p>`;
  return html`<${Verdict} result=${results[0]} model=${version} warnings=${warnings} />`;
}

export function CasePage({ version, label }) {
  const { id, name, schema, target, rule } = version;
  const view = useView();
  const [search, matches] = useSearch("Find a feature");
  const [typed, keepTyped] = useDraft(`case ${name}`);
  const [beforePlan, keepBeforePlan] = useDraft(`before plan ${name}`);
  const inputs = inputsOf(schema);
  const typical = inputs.map((each) => [each.name, String(each.typical ?? "")]);
  const values = new Map(typical.map(([feature, usual]) => [feature, String(typed.get(feature) ?? usual)]));
  const row = Object.fromEntries(values);
  const reference = view.get("reference") || "all";
  const uncertainty = version.kind === "compact";
  const body = { model: id, rows: [row], record: false, reference, uncertainty, class: label };
  const request = useRequest(explainOrFindFaults, "explain", { body, typical, pause: PAUSE_MS });

  const replace = (pairs, before) => {
    keepTyped(pairs);
    keepBeforePlan(before);
  };
  const type = (feature, value) =>
    replace(
      [...typed, [feature, value]],
      [...beforePlan].filter(([other]) => other !== feature),
    );
  // After a second plan, undoing still goes back to what the person had.
  const tryPlan = (changes) =>
    replace([...typed, ...changes], [...changes.map(([feature]) => [feature, values.get(feature)]), ...beforePlan]);

  const faults = request.last?.faults ?? new Map();
  const cautions = new Map(request.last?.warnings.map(({ feature, message }) => [feature, aboutField(message)]));
  const isMarked = (feature) => [faults, cautions, beforePlan].some((marks) => marks.has(feature));
  const shown = inputs.filter((each) => matches(each.name) || isMarked(each.name));
  const hidden = inputs.length - shown.length;
  const unused = schema.features.filter((feature) => feature.optional).map((feature) => feature.name);
  const derived = schema.features.filter((feature) => feature.formula && !feature.optional);
  const input = (each) => html`
    <${Input}
      key=${each.name}
      feature=${each}
      value=${values.get(each.name)}
      was=${beforePlan.get(each.name)}
      error=${faults.get(each.name)}
      caution=${cautions.get(each.name)}
      onChange=${(value) => type(each.name, value)}
    />
  `;
  const explanation = ({ results: [result] = [], warnings }) =>
    result &&
    html`
      <${Explanation}
        result=${result}
        model=${version}
        warnings=${warnings.filter(({ feature }) => !values.has(feature))}
        reference=${reference}
        values=${values}
      />
      ${isFavourable(result, rule) === false && html`<${Recourse} version=${version} row=${row} onTry=${tryPlan} />`}
    `;
  return html`
    <div class="card pinned">
      <${Loaded} request=${request}>${(answer) => html`<${Outcome} version=${version} answer=${answer} />`}<//>
      ${
        beforePlan.size > 0 &&
        html`
          <p>
            <mark>With a plan's changes to ${[...beforePlan.keys()].join(", ")}.</mark>${" "}
            <button class="link" onClick=${() => replace([...typed, ...beforePlan], [])}>Undo the plan</button>
          </p>
        `
      }
    </div>
    <div class="beside">
      <${Card} title="The case" about="It starts from typical values. What you type stays in this tab.">
        ${inputs.length > SEARCHED_FIELDS && search}
        ${hidden > 0 && muted(`${hidden} other fields are hidden, and keep their values.`)}
        <div class="fields" style=${fitting(inputs.map((each) => each.name))}>${shown.map(input)}</div>
        ${
          target.favourable != null &&
          schema.references.includes("cutoff") &&
          html`<${ViewSelect} name="reference" label="Reasons compare with" options=${[...REFERENCES]} value=${reference} />`
        }
        ${derived.map((feature) => muted(`Worked out from these: ${feature.name} = ${feature.formula}`))}
        ${unused.length > 0 && muted(`These have no term, and so no effect: ${unused.join(", ")}.`)}
        ${typed.size > 0 && html`<button class="link" onClick=${() => replace([], [])}>Go back to typical values</button>`}
      <//>
      ${!request.error && html`<${Loaded} request=${request}>${explanation}<//>`}
    </div>
  `;
}
