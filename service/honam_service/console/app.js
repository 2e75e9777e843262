// Chooses the page from the address, once the server has said who is calling.

import { address, link } from "./lib/address.js";
import { Needs, note } from "./lib/elements.js";
import { html, render, useEffect, useRef } from "./lib/preact.js";
import { Loaded, useGet, useList } from "./lib/requests.js";
import { mayAny, session, start, storedRenewal } from "./lib/session.js";
import { finishSignOn, leave } from "./lib/sign-on.js";
import { Tabs } from "./lib/tabs.js";
import { AlertsPage } from "./pages/alerts.js";
import { DecisionsSection } from "./pages/audit.js";
import { HomePage } from "./pages/home.js";
import { KeysPage } from "./pages/keys.js";
import { ModelsPage } from "./pages/models.js";
import { RequestPage } from "./pages/request.js";
import { RequestsPage } from "./pages/requests.js";
import { redeemLink, SignInPage } from "./pages/sign-in.js";
import { VersionPage } from "./pages/version.js";

const SECTIONS = new Map([
  ...["models", "requests", "alerts", "keys"].map((name) => [name, name]),
  ...["audit", "log", "erase"].map((name) => [name, "audit"]),
  ["model", "models"],
]);
const sectionOf = ([first]) => SECTIONS.get(first) ?? "";

function Page({ path }) {
  const [section, [, id, tab]] = [sectionOf(path), path];
  if (!Object.keys(session.get().access.rights).length)
    return note("You have no rights here yet. Ask an administrator to put you in one of HONAM's groups.");
  if (section === "keys") return html`<${KeysPage} />`;
  if (section === "alerts") return html`<${AlertsPage} />`;
  if (section === "requests") return id ? html`<${RequestPage} key=${id} id=${id} />` : html`<${RequestsPage} />`;
  if (section === "audit") return html`<${Needs} scope="audit"><${DecisionsSection} path=${path} /><//>`;
  if (section === "models")
    return html`<${Needs} scope="read"><${id ? VersionPage : ModelsPage} id=${id} tab=${tab} /><//>`;
  return html`<${HomePage} />`;
}

function Header({ path, access }) {
  const hasKeys = storedRenewal() ? access?.scopes?.length > 0 : mayAny("develop", "approve");
  const seesAlerts = access && mayAny("reports", "approve");
  const open = useList(seesAlerts && "alerts", { status: "open" }, { askAgainWith: path[0] }).last?.length;
  const links = [
    ["", "Home", access?.open || access?.key],
    ["models", "Models", mayAny("read")],
    ["audit", "Decisions", mayAny("audit")],
    ["requests", "Requests", access?.has_protection && mayAny("read", "approve")],
    ["alerts", open ? `Alerts (${open})` : "Alerts", seesAlerts],
    ["keys", "Keys", access?.key && hasKeys],
  ]
    .filter(([, , isShown]) => isShown)
    .map(([section, title]) => ({ title, href: link([section]), isCurrent: section === sectionOf(path) }));
  const account = access?.open
    ? "No key set"
    : access?.key && html`${access.key} · <button class="link" onClick=${leave}>Sign out</button>`;
  return html`
    <header>
      <span class="brand">HONAM</span>
      <${Tabs} label="Main" links=${[...links, { title: "API", href: "docs" }]} />
      <div class="account">${account}</div>
    </header>
  `;
}

function Start() {
  const request = useGet("access");
  useEffect(() => {
    if (request.data) start(request.data);
  }, [request.data]);
  return html`
    <${Loaded} request=${request}>
      ${() => html`<p aria-busy="true">Loading…</p>`}
    <//>
  `;
}

function Console() {
  const { access, interruption } = session.use();
  const { path } = address.use();
  const main = useRef();
  const place = path.join(" · ");
  useEffect(() => {
    document.title = [...(path.length > 1 ? path.slice(1) : path), "HONAM"].filter(Boolean).join(" · ");
    // A menu or a chooser that led here keeps the focus, so that the next key goes on from it.
    const keepsFocus = main.current.contains(document.activeElement) && document.activeElement.closest("nav, select");
    if (access && !keepsFocus) main.current.focus({ preventScroll: true });
  }, [place]);
  const hasAccess = access?.open || access?.key;
  // An interrupted page is only hidden, so that what was typed on it is still there after signing in.
  return html`
    <${Header} path=${path} access=${interruption ? null : access} />
    <main tabindex="-1" ref=${main}>
      ${!access && html`<${Start} />`}
      ${access && (!hasAccess || interruption) && html`<${SignInPage} reason=${interruption} hasSignOn=${access.sign_on} />`}
      ${hasAccess && html`<div class="stack" hidden=${Boolean(interruption)}><${Page} path=${path} /></div>`}
    </main>
  `;
}

await redeemLink();
await finishSignOn();
render(html`<${Console} />`, document.querySelector("#console"));
