// What surrounds every page about one version: its name, its standing, and the way to the other pages.

import { address, go, link, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Needs, tag, version as versionAnchor } from "../lib/elements.js";
import { SelectField } from "../lib/forms.js";
import { html, useEffect, useState } from "../lib/preact.js";
import { Loaded, useGet, useList } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { AlternativesPage } from "./alternatives.js";
import { CasePage } from "./case.js";
import { ComparePage } from "./compare.js";
import { CutoffPage } from "./cutoff.js";
import { DriftPage } from "./drift.js";
import { EditPage } from "./edit.js";
import { ExportPage } from "./export.js";
import { FairnessPage } from "./fairness.js";
import { FeaturesPage } from "./features.js";
import { InteractionsPage } from "./interactions.js";
import { MaskPage } from "./mask.js";
import { OverviewPage } from "./overview.js";
import { PerformancePage } from "./performance.js";
import { CombinePage, PricingPage } from "./pricing.js";
import { PromotePage } from "./promote.js";
import { RolloutPage } from "./rollout.js";
import { TermsPage } from "./terms.js";
import { TimeToEventPage } from "./time-to-event.js";

const TABS = [
  ["Understand", "overview", "Overview", OverviewPage],
  ["Understand", "terms", "Every term", TermsPage],
  ["Understand", "features", "Features", FeaturesPage],
  ["Understand", "interactions", "Interactions", InteractionsPage],
  ["Decide", "case", "Try a case", CasePage],
  ["Validate", "time-to-event", "Time to event", TimeToEventPage, "reports", "log-hazard"],
  ["Validate", "pricing", "Pricing", PricingPage, "reports", "log"],
  ["Validate", "fairness", "Fairness", FairnessPage, "reports"],
  ["Validate", "alternatives", "Alternatives", AlternativesPage, "reports"],
  ["Validate", "compare", "Compare", ComparePage, "reports"],
  ["Monitor", "performance", "Performance", PerformancePage, "reports"],
  ["Monitor", "drift", "Drift", DriftPage, "reports"],
  ["Change", "mask", "Mask", MaskPage, "reports"],
  ["Change", "edit", "Edit curves", EditPage, "reports"],
  ["Change", "threshold", "Cutoff", CutoffPage, "reports"],
  ["Change", "combine", "Combine", CombinePage, "develop", "log"],
  ["Release", "rollout", "Rollout", RolloutPage],
  ["Release", "promote", "Promote", PromotePage],
  ["Release", "export", "Card and exports", ExportPage],
].map(([group, name, title, Page, scope = "read", scale]) => ({ group, name, title, Page, scope, scale }));

/** A tab that names a scale is only for the models whose score is on it. */
const tabsOf = ({ target }) => TABS.filter(({ scale }) => !scale || scale === target.scale);

const DRAFTS = ["Change", "Release"];

/** On a narrow screen it folds behind a button. */
function Menu({ id, tabs, current }) {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => setOpen(false), [current]);
  const item = (tab) => html`
    <a href=${versionLink(id, tab.name)} aria-current=${tab === current ? "page" : undefined}>${tab.title}</a>
  `;
  const group = ([title, own]) => html`
    <div role="group" aria-label=${title}>
      <span>${title}</span>
      ${own.map(item)}
      ${title === "Decide" && may("audit") && html`<a href=${link(["audit"], { model: id })}>Recorded decisions</a>`}
    </div>
  `;
  return html`
    <nav class="menu" aria-label="This version">
      <button class="quiet" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
        ${current.group}: ${current.title}
      </button>
      <div class="groups">${[...Map.groupBy(tabs, (tab) => tab.group)].map(group)}</div>
    </nav>
  `;
}

function Version({ version, family, tab }) {
  const tabs = tabsOf(version);
  const current = tabs.find(({ name }) => name === tab) ?? tabs[0];
  const production = family.find((each) => each.aliases.includes("production"));
  // A change that is being drafted belongs to one version. Any other view is kept, to compare it across versions.
  const switchTo = (id) =>
    go(versionLink(id, current.name) + (DRAFTS.includes(current.group) ? "" : `?${address.get().search}`));
  const options = family
    .toReversed()
    .map(({ id, aliases }) => [id, aliases.length ? `${id} (${aliases.join(", ")})` : id]);
  return html`
    <div class="row title">
      <h1>${version.id}</h1>
      <span>${version.aliases.map((alias) => tag(alias))}</span>
      ${
        production &&
        production.id !== version.id &&
        html`<span class="muted">Production is ${versionAnchor(production.id, current.name)}</span>`
      }
      ${
        family.length > 1 &&
        html`<${SelectField} label="Version" options=${options} value=${version.id} onChange=${switchTo} />`
      }
    </div>
    <div class="with-menu">
      <${Menu} id=${version.id} tabs=${tabs} current=${current} />
      <div class="stack">
        <${Needs} scope=${current.scope}><${current.Page} version=${version} family=${family} /><//>
      </div>
    </div>
  `;
}

export function VersionPage({ id, tab }) {
  // Someone else may move an alias, so each page asks again.
  const family = useList("models", { name: id.split("@")[0] }, { askAgainWith: tab });
  const draw = (version) => html`
    <${Loaded} request=${family}>
      ${(all) => html`<${Version} version=${version} family=${all} tab=${tab} />`}
    <//>
  `;
  return html`<${Loaded} request=${useGet(route`models/${id}`, {}, { askAgainWith: tab })}>${draw}<//>`;
}
