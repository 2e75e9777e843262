// The code flow with PKCE. The server talks to the provider, and this tab keeps the state and the verifier.

import { go } from "./address.js";
import { send } from "./api.js";
import { keepTokens, session, signOut, storedRenewal } from "./session.js";

const returnAddress = () => location.origin + location.pathname;

export async function beginSignOn() {
  // The provider remembers whoever signed out, and the next person at this browser must not become them.
  const body = { return_address: returnAddress(), ask_again: Boolean(localStorage.getItem("signed-out")) };
  const { url, state, verifier } = await send("POST", "sign-in/start", { key: null, body });
  sessionStorage.setItem("attempt", JSON.stringify({ state, verifier, view: location.hash }));
  location.assign(url);
}

/** If the provider has just sent the browser back. */
export async function finishSignOn() {
  const answer = Object.fromEntries(new URLSearchParams(location.search));
  if (!answer.state) return;
  const { state, verifier, view } = JSON.parse(sessionStorage.getItem("attempt")) ?? {};
  sessionStorage.removeItem("attempt");
  go(location.pathname + (view || "#/"), { replace: true });
  try {
    if (answer.state !== state) throw new Error("That sign-in was not begun in this tab. Sign in again.");
    if (!answer.code) throw new Error(`The provider refused the sign-in: ${answer.error_description ?? answer.error}`);
    const body = { return_address: returnAddress(), code: answer.code, verifier };
    keepTokens(await send("POST", "sign-in/finish", { key: null, body }));
    localStorage.removeItem("signed-out");
  } catch (error) {
    session.set({ interruption: error.message });
  }
}

export function leave() {
  const renewal = storedRenewal();
  signOut();
  if (renewal) localStorage.setItem("signed-out", "true");
  // This tab has forgotten the token, whether or not the provider can be told.
  if (renewal?.token)
    send("POST", "sign-in/end", { key: null, body: { refresh_token: renewal.token } }).catch(() => {});
}
