// Chooses the page from the address, once the server has said who is calling.

import { address, link } from "./lib/address.js";
import { Needs, note } from "./lib/elements.js";
import { html, render, useEffect, useRef } from "./lib/preact.js";
import { Loaded, useGet, useList } from "./lib/requests.js";
import { may, session, start, storedRenewal } from "./lib/session.js";
import { finishSignOn, leave } from "./lib/sign-on.js";
import { AlertsPage } from "./pages/alerts.js";
import { AuditPage } from "./pages/audit.js";
import { KeysPage } from "./pages/keys.js";
import { ModelsPage } from "./pages/models.js";
import { NoticePage, RecordPage } from "./pages/record.js";
import { RequestPage } from "./pages/request.js";
import { RequestsPage } from "./pages/requests.js";
import { redeemLink, SignInPage } from "./pages/sign-in.js";
import { VersionPage } from "./pages/version.js";

function sectionOf([first]) {
  if (["audit", "requests", "alerts", "keys"].includes(first)) return first;
  if (first || may("read")) return "models";
  return may("audit") ? "audit" : may("approve") ? "requests" : "models";
}

function Page({ path }) {
  const [section, [first, id, tab]] = [sectionOf(path), path];
  if (!Object.keys(session.get().access.rights).length)
    return note("You have no rights here yet. Ask an administrator to put you in one of HONAM's groups.");
  if (section === "keys") return html`<${KeysPage} />`;
  if (section === "alerts") return html`<${AlertsPage} />`;
  if (section === "requests") return id ? html`<${RequestPage} key=${id} id=${id} />` : html`<${RequestsPage} />`;
  if (section === "audit") {
    const Audit = !id ? AuditPage : tab === "notice" ? NoticePage : RecordPage;
    return html`<${Needs} scope="audit"><${Audit} key=${id} auditId=${id} /><//>`;
  }
  const Models = first === "model" && id ? VersionPage : ModelsPage;
  return html`<${Needs} scope="read"><${Models} key=${id} id=${id} tab=${tab} /><//>`;
}

function Header({ path, access }) {
  const mayAny = (...scopes) => scopes.some((scope) => may(scope, null));
  const anchor = (section, title, href = link([section])) =>
    html`<a href=${href} aria-current=${section === sectionOf(path) ? "page" : undefined}>${title}</a>`;
  const hasKeys = storedRenewal() ? access?.scopes?.length > 0 : mayAny("develop", "approve");
  const seesAlerts = access && mayAny("reports", "approve");
  const open = useList(seesAlerts && "alerts", { status: "open" }, { askAgainWith: path[0] }).data?.length;
  const account = access?.open
    ? "No key set"
    : access?.key && html`${access.key} · <button class="link" onClick=${leave}>Sign out</button>`;
  return html`
    <header>
      <a class="brand" href="#/">HONAM</a>
      <nav aria-label="Main">
        ${mayAny("read") && anchor("models", "Models", "#/")}
        ${access?.has_protection && mayAny("read", "approve") && anchor("requests", "Requests")}
        ${seesAlerts && anchor("alerts", open ? `Alerts (${open})` : "Alerts")}
        ${mayAny("audit") && anchor("audit", "Audit")} ${access?.key && hasKeys && anchor("keys", "Keys")}
        <a href="docs">API</a>
      </nav>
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
    document.title = [...path.slice(1), "HONAM"].join(" · ");
    if (access) main.current.focus({ preventScroll: true });
    scrollTo(0, 0);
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
