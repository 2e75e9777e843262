// Chooses the page from the address, once the server has said who is calling.

import { access, lacking, may, refreshAccess } from "./api.js";
import { actionForm, field, fill, h, muted, note, outlet } from "./dom.js";
import { auditPage, decisionPage } from "./pages/audit.js";
import { modelPage } from "./pages/model.js";
import { modelsPage } from "./pages/models.js";

const page = outlet();
const main = fill(document.querySelector("main"), page);

function signInPage() {
  const key = h("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  const signIn = async () => {
    sessionStorage.setItem("key", key.value.trim());
    if ((await refreshAccess()).key) return navigate();
    sessionStorage.removeItem("key");
    throw new Error("The key is unknown or revoked.");
  };
  const help = muted("An administrator makes one with “honam keys create”. It is kept until you close this tab.");
  return h("section.card.narrow", {}, h("h1", {}, "Sign in"), help, actionForm("Sign in", field("Key", key), signIn));
}

function showAccount() {
  const signOut = () => (sessionStorage.removeItem("key"), navigate());
  const signedIn = access.key && [`${access.key} · `, h("button.link", { onclick: signOut }, "Sign out")];
  fill(document.querySelector("#account"), access.open ? "No key set" : signedIn);
}

async function route() {
  await refreshAccess();
  showAccount();
  const [section, id, tab] = location.hash.split("/").slice(1).map(decodeURIComponent);
  const [models, audit] = document.querySelectorAll("header nav a");
  [models.ariaCurrent, audit.ariaCurrent] = section === "audit" ? [null, "page"] : ["page", null];
  if (!access.open && !access.key) return signInPage();
  const scope = section === "audit" ? "audit" : "read";
  if (!may(scope)) return note(lacking(scope));
  if (section === "audit") return id ? decisionPage(id) : auditPage();
  return section === "model" && id ? modelPage(id, tab) : modelsPage();
}

async function navigate() {
  await page.show(route);
  document.title = [main.querySelector("h1")?.textContent, "HONAM"].filter(Boolean).join(" · ");
  (main.querySelector(".tabs [aria-current], [type=password]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", navigate);
navigate();
