import { useView } from "../lib/address.js";
import { Card, muted, Needs } from "../lib/elements.js";
import { COMMA_ADVICE, faultIn, fitting, SelectField, TextField, useSearch, ViewSelect } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, usePost } from "../lib/requests.js";
import { sentColumns } from "../lib/schema.js";
import { keepCase, typedCase } from "../lib/session.js";
import { Explanation, isFavourable, REFERENCES, Verdict } from "./decision.js";
import { Recourse } from "./recourse.js";

const PAUSE_MS = 150;
const SEARCHED_FIELDS = 12;

/** Values go as text, which the server reads by its one set of rules. An empty one is a missing value. */
function Input({ feature, ...state }) {
  const { name, kind, min, max, special_codes: codes } = feature;
  if (kind === "date") return html`<${TextField} label=${name} hint="A date, such as 2024-01-31" ...${state} />`;
  if (kind !== "numeric") {
    const values = kind === "boolean" ? ["false", "true"] : (feature.categories ?? []);
    return html`<${SelectField} label=${name} options=${[...values, ["", "(missing)"]]} ...${state} />`;
  }
  if (state.error && state.value.includes(",")) state.error += ` ${COMMA_ADVICE}`;
  const range = feature.hint ?? `${Number(min.toPrecision(7))} to ${Number(max.toPrecision(7))}`;
  return html`<${TextField} label=${name} hint=${codes ? `${range}; codes ${codes.join(", ")}` : range} ...${state} />`;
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

function Case({ version }) {
  const { id, name, schema, target, rule } = version;
  const view = useView();
  const [search, matches] = useSearch("Find a feature");
  const [typed, setTyped] = useState(() => typedCase(name));
  const keep = (values) => {
    keepCase(name, values);
    setTyped(values);
  };
  const change = (pairs) => keep(new Map([...typedCase(name), ...pairs]));
  const inputs = inputsOf(schema);
  const values = new Map(inputs.map((each) => [each.name, String(typed.get(each.name) ?? each.typical ?? "")]));
  const row = Object.fromEntries(values);
  const reference = view.get("reference") || "all";
  const body = { model: id, rows: [row], record: false, reference, uncertainty: version.kind === "compact" };
  const request = usePost("explain", body, { pause: PAUSE_MS });

  const shown = inputs.filter((each) => matches(each.name) || faultIn(request, each.name));
  const hidden = inputs.length - shown.length;
  const unused = schema.features.filter((feature) => feature.optional).map((feature) => feature.name);
  const derived = schema.features.filter((feature) => feature.formula && !feature.optional);
  const input = (each) => html`
    <${Input}
      key=${each.name}
      feature=${each}
      value=${values.get(each.name)}
      error=${faultIn(request, each.name)}
      onChange=${(value) => change([[each.name, value]])}
    />
  `;
  const explanation = ({ results: [result], warnings }) => html`
    <${Explanation} result=${result} model=${version} warnings=${warnings} reference=${reference} values=${values} />
    ${isFavourable(result, rule) === false && html`<${Recourse} version=${version} row=${row} onTry=${change} />`}
  `;
  return html`
    <div class="card pinned">
      <${Loaded} request=${request}>
        ${({ results }) => html`<${Verdict} result=${results[0]} model=${version} />`}
      <//>
    </div>
    <div class="beside">
      <${Card}
        title="A what-if"
        about="It starts from typical values. Nothing is recorded, and what you type stays in this tab."
      >
        ${inputs.length > SEARCHED_FIELDS && search}
        ${hidden > 0 && muted(`${hidden} other fields are hidden, and keep their values.`)}
        <div class="fields" style=${fitting(inputs.map((each) => each.name))}>${shown.map(input)}</div>
        ${
          target.favourable != null &&
          schema.references.includes("cutoff") &&
          html`
            <${ViewSelect}
              name="reference"
              label="Reasons compare with"
              options=${[...REFERENCES]}
              value=${reference}
            />
          `
        }
        ${derived.map((feature) => muted(`Worked out from these: ${feature.name} = ${feature.formula}`))}
        ${unused.length > 0 && muted(`These have no term, and so no effect: ${unused.join(", ")}.`)}
        ${
          typed.size > 0 &&
          html`<button type="button" class="link" onClick=${() => keep(new Map())}>Go back to typical values</button>`
        }
      <//>
      ${!request.error && html`<${Loaded} request=${request}>${explanation}<//>`}
    </div>
  `;
}

export const CasePage = ({ version }) => html`<${Needs} scope="predict"><${Case} version=${version} /><//>`;
