// Chooses the page from the address, once the server has said who is calling.

import { address, link } from "./lib/address.js";
import { Needs } from "./lib/elements.js";
import { html, render, useEffect, useRef } from "./lib/preact.js";
import { Loaded, useGet } from "./lib/requests.js";
import { may, session, signOut, start } from "./lib/session.js";
import { AuditPage } from "./pages/audit.js";
import { ModelsPage } from "./pages/models.js";
import { NoticePage, RecordPage } from "./pages/record.js";
import { redeemLink, SignInPage } from "./pages/sign-in.js";
import { VersionPage } from "./pages/version.js";

const isAudit = ([section]) => section === "audit" || (!section && !may("read") && may("audit"));

function Page({ path }) {
  const [section, id, tab] = path;
  if (isAudit(path)) {
    const Audit = !id ? AuditPage : tab === "notice" ? NoticePage : RecordPage;
    return html`<${Needs} scope="audit"><${Audit} key=${id} auditId=${id} /><//>`;
  }
  const Models = section === "model" && id ? VersionPage : ModelsPage;
  return html`<${Needs} scope="read"><${Models} key=${id} id=${id} tab=${tab} /><//>`;
}

function Header({ path, access }) {
  const account = access?.open
    ? "No key set"
    : access?.key && html`${access.key} · <button class="link" onClick=${signOut}>Sign out</button>`;
  const current = (isCurrent) => (isCurrent ? "page" : undefined);
  return html`
    <header>
      <a class="brand" href="#/">HONAM</a>
      <nav aria-label="Main">
        ${may("read") && html`<a href="#/" aria-current=${current(!isAudit(path))}>Models</a>`}
        ${may("audit") && html`<a href=${link(["audit"])} aria-current=${current(isAudit(path))}>Audit</a>`}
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
      ${access && (!hasAccess || interruption) && html`<${SignInPage} reason=${interruption} />`}
      ${hasAccess && html`<div class="stack" hidden=${Boolean(interruption)}><${Page} path=${path} /></div>`}
    </main>
  `;
}

await redeemLink();
render(html`<${Console} />`, document.querySelector("#console"));
