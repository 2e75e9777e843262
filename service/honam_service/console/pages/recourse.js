import { useView } from "../lib/address.js";
import { Card, lines, muted } from "../lib/elements.js";
import { cell, number } from "../lib/format.js";
import { CheckList } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, usePost } from "../lib/requests.js";
import { sentColumns } from "../lib/schema.js";
import { inBrief } from "./decision.js";

const PAUSE_MS = 300;

function Plan({ plan, version, onTry }) {
  const current = new Map(Object.entries(plan.current));
  const changes = Object.entries(plan.changes);
  const change = ([name, value]) => html`${name} from ${cell(current.get(name))} to <strong>${cell(value)}</strong>`;
  return html`
    ${lines(changes.map(change))}
    <span class="muted">Predicts ${inBrief(plan, version)} · Effort ${number(plan.cost)} </span>
    <button type="button" class="link" onClick=${() => onTry(changes)}>Try these values</button>
  `;
}

/** The cheapest changes that would turn an unfavourable decision. The address holds how the choice differs from the stored one. */
export function Recourse({ version, row, onTry }) {
  const view = useView();
  const stored = new Map(Object.entries(version.changeable));
  const inProtected = version.schema.features.flatMap((each) =>
    version.protected.includes(each.name) ? (each.reads ?? []) : [],
  );
  const free = sentColumns(version.schema)
    .filter((each) => each.kind !== "date" && ![...version.protected, ...inProtected].includes(each.name))
    .map((each) => each.name);
  const differing = (names) => free.filter((name) => stored.has(name) !== names.includes(name));
  const chosen = differing(view.all("toggled"));
  const changeable = Object.fromEntries(chosen.map((name) => [name, stored.get(name) ?? {}]));
  const request = usePost(
    chosen.length > 0 && "recourse",
    { model: version.id, rows: [row], changeable },
    { pause: PAUSE_MS, isSlow: true },
  );
  const shown = (plan) => html`<${Plan} plan=${plan} version=${version} onTry=${onTry} />`;
  const draw = ({ results: [{ plans, nearest, message }] }) => html`
    <p>${message}</p>
    ${plans.length > 0 && html`<ol class="plans" aria-label="Plans">${plans.map((plan) => html`<li>${shown(plan)}</li>`)}</ol>`}
    ${nearest && html`<div class="warning"><strong>The nearest miss, which is still unfavourable</strong>${shown(nearest)}</div>`}
  `;
  const choices = free.map((name) => ({ value: name, label: name, hint: stored.get(name)?.direction }));
  return html`
    <${Card}
      title="What would change the decision"
      about="A plan describes the model, and promises nothing. Its effort is how many people in a hundred each change
        moves past, added up, unless a feature was given a cost of its own."
    >
      ${
        chosen.length
          ? html`<${Loaded} request=${request}>${draw}<//>`
          : muted("Choose the features that a person could change.")
      }
      <details open=${stored.size === 0}>
        <summary>What may change (${chosen.length})</summary>
        <${CheckList}
          label="What may change"
          choices=${choices}
          chosen=${chosen}
          onChange=${(names) => view.type({ toggled: differing(names) })}
        />
      </details>
    <//>
  `;
}
