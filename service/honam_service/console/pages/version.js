// What surrounds every screen about one version: its name, its standing, the menu, and the choices that they share.

import { address, go, link, nameOf, useView, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { muted, Needs, tag, version as versionAnchor } from "../lib/elements.js";
import { SelectField, ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useGet, useList, useReport } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { Tabs } from "../lib/tabs.js";
import { GroupsField } from "./choices.js";
import { SCREENS } from "./screens.js";

const DRAFTS = ["Change", "Release"];

function Menu({ id, screens, current }) {
  const groups = [...Map.groupBy(screens, (screen) => screen.group)].map(([title, own]) => ({
    title,
    href: versionLink(id, (own.find((screen) => may(screen.scope)) ?? own[0]).name),
    isCurrent: title === current.group,
  }));
  const links = screens
    .filter((screen) => screen.group === current.group)
    .map((screen) => ({ title: screen.title, href: versionLink(id, screen.name), isCurrent: screen === current }));
  if (current.group === "Monitor" && may("audit"))
    links.push({ title: "Its decisions", href: link(["audit"], { model: id }) });
  return html`
    <div>
      <${Tabs} label="Tasks" kind="tasks" links=${groups} />
      <${Tabs} label=${current.group} kind="screens" links=${links} />
      ${muted(current.about)}
    </div>
  `;
}

function Title({ id, version, family, current }) {
  const production = family.find((each) => each.aliases.includes("production"));
  // A change that is being drafted belongs to one version. Any other view is kept, to compare it across versions.
  const switchTo = (other) =>
    go(
      DRAFTS.includes(current.group)
        ? versionLink(other, current.name)
        : `${link(["model", other, current.name])}?${address.get().search}`,
    );
  const options = family
    .toReversed()
    .map((each) => [each.id, each.aliases.length ? `${each.id} (${each.aliases.join(", ")})` : each.id]);
  const shown = family.find((each) => each.id === id) ?? version;
  return html`
    <div class="row title">
      <h1>${shown.id}</h1>
      <span>${shown.aliases.map((alias) => tag(alias))}</span>
      ${
        production &&
        production.id !== shown.id &&
        html`<span class="muted">Production is ${versionAnchor(production.id, current.name)}</span>`
      }
      ${
        family.length > 1 &&
        html`<${SelectField} label="Version" options=${options} value=${shown.id} onChange=${switchTo} />`
      }
    </div>
  `;
}

/** A request for the class that the screens are about. It is null unless the model has three or more. */
function useClass({ id, task }) {
  const [chosen, hasClasses] = [useView().get("class"), task === "multiclass"];
  const usual = useReport(hasClasses && !chosen && route`models/${id}/summary`);
  if (!hasClasses || chosen) return { data: hasClasses ? chosen : null };
  return { ...usual, data: usual.data && String(usual.data.explained_class) };
}

/** Its menu and choosers are drawn from the last answers, so that they keep the focus while the next are awaited. */
function Version({ id, tab, detail, family }) {
  const version = detail.last;
  const screens = SCREENS.filter(({ suits }) => !suits || suits(version));
  const current = screens.find(({ name }) => name === tab) ?? screens[0];
  const chosenClass = useClass(version);
  const requests = [detail, family, chosenClass];
  const waited = requests.find((each) => each.error) ?? requests.find((each) => each.isLoading) ?? chosenClass;
  const classField =
    current.byClass &&
    chosenClass.data != null &&
    html`<${ViewSelect} name="class" label="Class" options=${version.target.classes} value=${chosenClass.data} />`;
  const groupsField =
    current.byGroups && version.holdout_rows > 0 && may("reports") && html`<${GroupsField} version=${version} />`;
  const draw = (label) => html`
    <${Needs} scope=${current.scope}>
      <${current.Page} key=${version.id} version=${version} family=${family.data} label=${label} />
    <//>
  `;
  return html`
    <${Title} id=${id} version=${version} family=${family.last ?? []} current=${current} />
    <${Menu} id=${id} screens=${screens} current=${current} />
    ${(classField || groupsField) && html`<div class="row">${classField}${groupsField}</div>`}
    <${Loaded} request=${waited}>${draw}<//>
  `;
}

function Family({ id, tab }) {
  // Someone else may move an alias, so each screen asks again.
  const family = useList("models", { name: nameOf(id) }, { askAgainWith: tab });
  const detail = useGet(route`models/${id}`, {}, { askAgainWith: tab });
  if (!detail.last) return html`<${Loaded} request=${detail}>${() => null}<//>`;
  return html`<${Version} id=${id} tab=${tab} detail=${detail} family=${family} />`;
}

export const VersionPage = ({ id, tab }) => html`<${Family} key=${nameOf(id)} id=${id} tab=${tab} />`;
