import { MainEffect, Surface } from "../charts/shapes.js";
import { thenIfStillHere, useView } from "../lib/address.js";
import { route, send } from "../lib/api.js";
import { Card, Needs, note } from "../lib/elements.js";
import { cell, multiplier, multiplies, number, scoreMeaning } from "../lib/format.js";
import { ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useGet } from "../lib/requests.js";
import { EditForm, OPERATIONS } from "./edit-form.js";
import { FeatureChart } from "./features.js";
import { Publishing, StartingPoint, usePreview } from "./publish.js";
import { useSummary } from "./summary.js";

const CENTRING =
  "Curves are centred again after an edit, so the whole curve may move up or down. That changes no score.";

/** An edit is in the address as JSON. Anything else is left for the server to refuse. */
function readEdit(text) {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return { op: text };
  }
}

function inWords({ op, feature, ...others }) {
  const settings = Object.entries(others).map(([key, value]) => `${key} ${cell(value)}`);
  return `${feature ?? "The model"}: ${[OPERATIONS.get(op)?.title ?? op, ...settings].join(", ")}`;
}

/** The edited features come first. Another's curve moves only by taking up the mean of an edited interaction. */
function Curves({ curves, edited, label }) {
  const own = curves.filter((curve) => label == null || String(curve.class) === label);
  const card = ({ name, before, after }) => html`
    <${Card} key=${name} title="${name}, once edited">
      ${after.x ? html`<${Surface} chart=${after} name=${name} />` : html`<${MainEffect} chart=${after} before=${before} />`}
    <//>
  `;
  const isEdited = (curve) => edited.includes(curve.name);
  return html`
    <div class="columns">${[...own.filter(isEdited), ...own.filter((curve) => !isEdited(curve))].map(card)}</div>
  `;
}

function largestChange({ target }, largest, label) {
  const factor = multiplies(target) ? `, which is ${multiplier(largest)} or its inverse` : "";
  return note(
    `The largest change to a held-out row's score is ${number(largest)}${factor}. ${scoreMeaning(target, label)}`,
  );
}

function Editor({ version, terms, label }) {
  const view = useView();
  const names = terms.filter((term) => term.features.length === 1).map((term) => term.features[0]);
  const name = names.find((each) => each === view.get("feature")) ?? names[0];
  const texts = view.all("edit");
  const edits = texts.map(readEdit);
  const change = edits.length > 0 && { edits };
  const preview = usePreview(version, "edit/charts", change, label);
  const item = (edit, index) => html`
    <li>
      ${inWords(edit)}${" "}
      <button type="button" class="link" onClick=${() => view.set({ edit: texts.toSpliced(index, 1) })}>Remove</button>
    </li>
  `;
  // It is tried first, so that a refusal leaves what was typed in the form.
  const add = async (edit) => {
    const body = { edits: [...edits, edit], dry_run: true };
    const tried = send("POST", route`models/${version.id}/edit`, { body, isSlow: true }).catch((error) => {
      if (error.code !== "monotone_violation") throw error; // a later edit may mend that one
    });
    await thenIfStillHere(tried, () => view.set({ edit: [...texts, JSON.stringify(edit)] }));
  };
  const chart = useGet(route`models/${version.id}/chart`, { features: name, class: label });
  const feature = version.schema.features.find((each) => each.name === name);
  return html`
    <div class="columns">
      <${Card}
        title="Edit a curve"
        about="There is no retraining. Edits are made in order, and reach the feature's interactions too, except for a
          shift or a smoothing."
      >
        <div class="row">
          <${ViewSelect} name="feature" label="Feature" options=${names} value=${name} />
        </div>
        <${EditForm} key=${name} feature=${feature} version=${version} label=${label} trend=${chart.data?.trend} onAdd=${add} />
      <//>
      <${Card} title="${name}, in ${version.id}"><${FeatureChart} id=${version.id} name=${name} label=${label} /><//>
    </div>
    ${
      change &&
      html`
        <${Card} title="Edits to publish" about=${CENTRING}>
          <ol aria-label="Edits">
            ${edits.map(item)}
          </ol>
        <//>
      `
    }
    <${Publishing}
      version=${version}
      path="edit"
      change=${change}
      preview=${preview}
      label=${label}
      details=${({ curves, largest_change: largest }) => html`
        ${largest != null && largestChange(version, largest, label)}
        <${Curves} curves=${curves} edited=${edits.map((edit) => edit.feature)} label=${label} />
      `}
    />
  `;
}

function Edit({ version, label }) {
  const draw = ({ terms }) =>
    terms.length
      ? html`<${Editor} version=${version} terms=${terms} label=${label} />`
      : html`<${Card} title="No curves to edit" about="This model has no terms." />`;
  return html`<${Loaded} request=${useSummary(version, label)}>${draw}<//>`;
}

export function EditPage({ version, family, label }) {
  if (version.kind !== "compact")
    return html`
      <${Card} title="No curves to edit" about="Only a compact model stores its terms as tables that can be edited." />
    `;
  return html`
    <${StartingPoint} version=${version} family=${family} />
    <${Needs} scope="develop"><${Edit} version=${version} label=${label} /><//>
  `;
}
