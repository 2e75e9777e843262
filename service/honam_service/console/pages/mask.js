import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, Needs, note } from "../lib/elements.js";
import { exact, termName } from "../lib/format.js";
import { CheckList, SelectField, useSearch } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { columnsOf, readersOf } from "../lib/schema.js";
import { Publishing, StartingPoint, usePreview } from "./publish.js";

const METHODS = [
  ["mean", "Average them out"],
  ["zero", "Set them to zero"],
];
const SEARCHED_FEATURES = 12;
const ABOUT =
  "There is no retraining. Other features may still carry the same information, and the preview lists them.";

/** An interaction is in the address as a JSON list of its features. Anything else is left for the server to refuse. */
function readTerm(text) {
  try {
    return [JSON.parse(text)].flat().map(String);
  } catch {
    return [text];
  }
}

function InteractionBoxes({ id, matches, chosen, onChange }) {
  const draw = ({ interactions }) => {
    const choices = interactions.map(({ features }) => ({
      value: JSON.stringify(features),
      label: termName(features),
    }));
    return (
      choices.length > 0 &&
      html`
        <h3>Interactions to mask on their own</h3>
        <${CheckList}
          label="Interactions to mask"
          choices=${choices.filter(({ label }) => matches(label))}
          chosen=${chosen}
          onChange=${onChange}
        />
      `
    );
  };
  return html`<${Loaded} request=${useReport(route`models/${id}/importances`)}>${draw}<//>`;
}

function Mask({ version, label }) {
  const view = useView();
  const [search, matches] = useSearch("Find a feature");
  const [features, dropped, threshold] = [view.all("remove"), view.all("drop"), view.get("threshold")];
  const interactions = dropped.map(readTerm);
  const withFormulas = new Set(features.flatMap((name) => [name, ...readersOf(version.schema, name)]));
  const removing = [...withFormulas, ...interactions.map(termName)];
  const method = view.get("method") || "mean";
  const change = removing.length > 0 && {
    features,
    interactions,
    method,
    threshold: threshold ? Number(threshold) : undefined,
  };
  const preview = usePreview(version, "mask", change, label);

  // A threshold that came with an alternative is for that mask alone.
  const choose = (changes) => view.type({ ...changes, threshold: null });
  const hintOf = ({ name, optional, formula }) =>
    version.protected.includes(name) ? "protected" : optional ? "no term" : formula;
  const choices = columnsOf(version.schema)
    .filter(({ name }) => matches(name))
    .map((each) => ({ value: each.name, label: each.name, hint: hintOf(each) }));
  return html`
    <${Card} title="Features to mask" about=${ABOUT}>
      ${version.schema.features.length > SEARCHED_FEATURES && html`<div class="row">${search}</div>`}
      <${CheckList}
        label="Features to mask"
        choices=${choices}
        chosen=${features}
        onChange=${(remove) => choose({ remove })}
      />
      ${
        version.kind === "compact"
          ? html`
              <${InteractionBoxes}
                id=${version.id}
                matches=${matches}
                chosen=${dropped}
                onChange=${(drop) => choose({ drop })}
              />
            `
          : html`
              <div class="row">
                <${SelectField}
                  label="Method"
                  options=${METHODS}
                  value=${method}
                  onChange=${(own) => choose({ method: own })}
                />
              </div>
            `
      }
      <p role="status">
        <strong>${removing.length ? `Masking: ${removing.join(", ")}` : "Nothing is chosen yet."}</strong>
        ${
          removing.length > 0 &&
          html`
            ${" "}
            <button type="button" class="link" onClick=${() => choose({ remove: null, drop: null })}>Clear</button>
          `
        }
      </p>
    <//>
    ${
      threshold &&
      note(
        `It comes with the alternative's own threshold, ${exact(Number(threshold))}, which keeps the favourable rate as it was in the search.`,
      )
    }
    <${Publishing}
      version=${version}
      path="mask"
      change=${change}
      preview=${preview}
      label=${label}
    />
  `;
}

export const MaskPage = ({ version, family, label }) => html`
  <${StartingPoint} version=${version} family=${family} />
  <${Needs} scope="develop"><${Mask} version=${version} label=${label} /><//>
`;
