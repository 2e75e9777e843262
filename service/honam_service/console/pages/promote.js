import { useView } from "../lib/address.js";
import { Fault, route, send } from "../lib/api.js";
import { Card, muted, Needs, version as versionAnchor, warning } from "../lib/elements.js";
import { Form, faultIn, reasonField, SelectField, TextField, useConsent, ViewSelect } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useGet, useList } from "../lib/requests.js";
import { may, refresh } from "../lib/session.js";
import { ComparisonWith } from "./compare.js";
import { History } from "./history.js";
import { PublishedNote } from "./publish.js";
import { Protection, requestLink } from "./requests.js";

const PRODUCTION = "production";

function Confirmation({ id, plan, onDone }) {
  const { name, alias, version, previous_version: previous, approvals_needed: needed } = plan;
  const [reason, setReason] = useState("");
  const [consentBox, requireConsent] = useConsent();
  const warnings =
    previous || alias === PRODUCTION
      ? plan.warnings.map(({ message }) => message)
      : [`${name}@${alias} does not exist yet. Callers of the other aliases will not get ${id}.`];
  const action = useAction(async () => {
    if (warnings.length) requireConsent();
    const body = { version, reason, replaces: previous ?? 0, accept: plan.warnings.map(({ code }) => code) };
    try {
      onDone(await send("PUT", route`models/${name}/aliases/${alias}`, { body, isSlow: true }));
    } catch (error) {
      if (error.code !== "alias_moved") throw error;
      onDone({ conflict: error.message });
    }
  });
  const atOnce = !previous ? "Create the alias" : plan.is_rollback ? `Roll back to ${id}` : "Promote";
  const open = useList(needed > 0 && "requests", { model: name, status: "open" }).data ?? [];
  const same = open.filter(({ proposal }) => proposal.version === version && proposal.alias === alias);
  const submit = needed ? "Ask for approval" : atOnce;
  const when = needed ? "once that is approved" : "within a second";
  return html`
    ${
      previous &&
      html`
        <p>
          ${id} would replace ${versionAnchor(`${name}@${previous}`)} as <strong>${alias}</strong>, ${when}.
        </p>
        <ul aria-label="Differences">
          ${plan.differences.map((text) => html`<li>${text}</li>`)}
        </ul>
      `
    }
    ${warnings.map(warning)}
    ${same.map((request) => html`<p class="note">${requestLink(request)}, is open already.</p>`)}
    <${Needs} scope=${needed && !may("approve") ? "develop" : "approve"}>
      <${Form} action=${action} submit=${submit}>
        ${warnings.length > 0 && consentBox(action)}
        ${reasonField("Reason to promote", action, reason, setReason)}
      <//>
    <//>
  `;
}

function NewAlias() {
  const view = useView();
  const [alias, setAlias] = useState("");
  const action = useAction(() => {
    if (!alias.trim()) throw new Fault("Give it a name.", { field: "alias" });
    view.set({ alias: alias.trim() });
    scrollTo(0, 0);
  });
  return html`
    <details>
      <summary>Make a new alias</summary>
      <${Form} action=${action} submit="Review" isQuiet>
        <${TextField}
          label="Name of the new alias"
          value=${alias}
          onChange=${setAlias}
          error=${faultIn(action, "alias")}
        />
      <//>
    </details>
  `;
}

function AliasRemoval({ name, aliases }) {
  const view = useView();
  const [chosen, setChosen] = useState();
  const [reason, setReason] = useState("");
  const alias = aliases.find((each) => each === chosen) ?? aliases[0];
  const action = useAction(async () => {
    await send("DELETE", route`models/${name}/aliases/${alias}`, { query: { reason: reason || " " } });
    setReason("");
    view.type({ alias: null });
    refresh();
  });
  return html`
    <details>
      <summary>Remove an alias</summary>
      <${Form} action=${action} submit="Remove ${alias}" isQuiet>
        <${SelectField}
          label="Alias to remove"
          hint="Its callers will get an error. Its history stays."
          options=${aliases}
          value=${alias}
          onChange=${setChosen}
        />
        ${reasonField("Reason to remove", action, reason, setReason)}
      <//>
    </details>
  `;
}

export function PromotePage({ version, family, label }) {
  const { id, name } = version;
  const view = useView();
  const [done, setDone] = useState(null);
  const others = family.flatMap((each) => each.aliases).filter((each) => each !== PRODUCTION);
  const alias = view.get("alias") || PRODUCTION;
  const request = useGet(route`models/${id}/promotion-preview`, { alias });
  const onDone = (outcome) => {
    setDone({ alias, ...outcome });
    refresh();
  };
  const draw = (plan) => {
    const outcome = done?.alias === plan.alias ? done : {};
    if (outcome.request && plan.changed)
      return html`<p class="note" role="status">${requestLink(outcome.request)}, waits for approval.</p>`;
    if (!plan.changed)
      return html`
        <p class="note" role="status">${name}@${plan.alias} is ${outcome.changed ? `now ${id}` : `${id} already`}.</p>
      `;
    return html`
      ${outcome.conflict && warning(`Nothing was changed. ${outcome.conflict}`)}
      <${Confirmation} key="${plan.alias} ${plan.previous_version}" id=${id} plan=${plan} onDone=${onDone} />
    `;
  };
  const replaced = request.data?.changed && request.data.previous_version;
  return html`
    <${PublishedNote} version=${version} />
    <${Card} title="Promote ${id}">
      <div class="row">
        <${ViewSelect} name="alias" label="Alias" hint="The name that callers ask for" options=${[PRODUCTION, ...others]} value=${alias} />
      </div>
      <${Loaded} request=${request}>${draw}<//>
    <//>
    ${replaced && may("reports") && html`<${ComparisonWith} version=${version} other="${name}@${replaced}" label=${label} />`}
    <${History} name=${name} />
    <${Protection} name=${name} />
    <${Card} title="Aliases">
      ${muted("Callers ask for an alias, and get the version that it names.")}
      <${Needs} scope="approve">
        <${NewAlias} />
        ${others.length > 0 && html`<${AliasRemoval} name=${name} aliases=${others} />`}
      <//>
    <//>
  `;
}
