import { go, thenIfStillHere, versionLink } from "../lib/address.js";
import { everyItem, Fault, route, send } from "../lib/api.js";
import { Card } from "../lib/elements.js";
import { Form, faultIn, reasonField, SelectField, TextField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useRequest } from "../lib/requests.js";

const COMBINE = `The product of two versions, such as a frequency and a severity, becomes one new version. If its name is
  new and is not protected, it is served under that name at once. It has no held-out rows to report on.`;

function Combine({ version, others }) {
  const [other, setOther] = useState(others[0]);
  const [name, setName] = useState("");
  const [target, setTarget] = useState("");
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    if (!name.trim()) throw new Fault("Give the new version a name.", { field: "name" });
    const body = { parts: [version.id, other], target: target.trim() || null, reason };
    const combined = send("POST", route`models/${name.trim()}/combine`, { body, isSlow: true });
    await thenIfStillHere(combined, ({ id }) => go(versionLink(id)));
  });
  return html`
    <${Card} title="Combine" about=${COMBINE}>
      <${Form} action=${action} submit="Combine">
        <div class="row">
          <${SelectField} label="Multiply by" options=${others} value=${other} onChange=${setOther} />
          <${TextField} label="New name" value=${name} onChange=${setName} error=${faultIn(action, "name")} />
          <${TextField} label="What it predicts" hint="Its name, by default" value=${target} onChange=${setTarget} />
        </div>
        ${reasonField("Reason to combine", action, reason, setReason)}
      <//>
    <//>
  `;
}

const factorsOf = ({ training, predicts }) => training.factors ?? [predicts];
const isMultiplicative = ({ kind, target }) => kind === "compact" && target.scale === "log";

/** The versions that `version` can be multiplied by. Only a version's own description has its scale and exposure. */
async function partnersOf(path, { version, signal }) {
  const partners = [];
  for (const { id, task, predicts } of await everyItem(path, { signal })) {
    if (task !== "regression" || predicts === version.predicts) continue;
    const other = await send("GET", route`models/${id}`, { signal });
    const sharesFactor = factorsOf(other).some((name) => factorsOf(version).includes(name));
    if ([version, other].every(isMultiplicative) && !sharesFactor && !(version.schema.offset && other.schema.offset))
      partners.push(id);
  }
  return partners;
}

export function CombinePage({ version }) {
  const draw = (others) =>
    others.length
      ? html`<${Combine} version=${version} others=${others} />`
      : html`<${Card} title="Nothing to combine with" about="It takes a version of another amount whose effects multiply, and only one of the two can have an exposure." />`;
  return html`<${Loaded} request=${useRequest(partnersOf, "models", { version })}>${draw}<//>`;
}
