// Who is signed in. The key or the tokens, and any case that was typed, last as long as the tab.

import { address, nameOf } from "./address.js";
import { createStore, useState } from "./preact.js";

const REVOKED = "Your key is unknown or revoked, or has expired. Sign in with another to go on.";
const ENDED = "Your sign-in has ended. Sign in again to go on.";
const RENEW_AFTER = 0.8; // of a token's life
const NEEDED = "This server now needs a key. Sign in to go on.";

/** Each, with what it lets its holder do. */
export const SCOPES = {
  predict: "make decisions",
  read: "see the models",
  reports: "see figures from people's rows",
  metrics: "collect the server's metrics",
  audit: "read recorded decisions",
  outcomes: "send outcomes",
  develop: "make versions and ask for approval",
  approve: "promote and approve",
  admin: "develop, approve, protect, erase, and make any key",
};

/** `revision` counts the sign-ins and the changes to the registry. After each, every request is made again. */
export const session = createStore({ access: null, interruption: null, revision: 0 });

export const storedKey = () => sessionStorage.getItem("key");
export const keepKey = (key) => sessionStorage.setItem("key", key);
export const storedRenewal = () => JSON.parse(sessionStorage.getItem("renewal"));
export const keepRenewal = (token, at) => sessionStorage.setItem("renewal", JSON.stringify({ token, at }));

export function keepTokens({ access_token: key, refresh_token: token, expires_in: seconds }) {
  keepKey(key);
  keepRenewal(token, Date.now() + seconds * 1000 * RENEW_AFTER);
}

function modelInView() {
  const [section, id] = address.get().path;
  return section === "model" && id ? nameOf(id) : null;
}

const matches = (pattern, name) =>
  new RegExp(`^${pattern.replaceAll(".", "\\.").replace(/\*+/g, ".*")}$`, "i").test(name);

/** For the model of this `name` or, with null, for any. It only spares people a refusal: the server decides. */
export const may = (scope, name = modelInView()) =>
  (session.get().access?.rights[scope] ?? []).some((pattern) => !name || matches(pattern, name));
export const mayAny = (...scopes) => scopes.some((scope) => may(scope, null));
export const mayForAll = (scope) => may(scope, "*");
export const refresh = () => session.set({ revision: session.get().revision + 1 });

export function start(access) {
  session.set({ access });
  if (!access.open && !access.key && storedKey()) interrupt();
}

export function signIn(key, access) {
  keepKey(key);
  sessionStorage.removeItem("renewal");
  session.set({ access, interruption: null });
  refresh();
}

export function interrupt() {
  const cause = storedRenewal() ? ENDED : storedKey() ? REVOKED : NEEDED;
  session.set({ interruption: session.get().interruption ?? cause });
  for (const name of ["key", "renewal"]) sessionStorage.removeItem(name);
}

export function signOut() {
  sessionStorage.clear();
  session.set({ access: { sign_on: session.get().access.sign_on, rights: {} }, interruption: null });
}

/** What is personal or long stays out of the address, and is kept here as pairs under a key. */
export const keepDraft = (key, pairs) => sessionStorage.setItem(`draft:${key}`, JSON.stringify([...pairs]));

/** The pairs under a key as a Map, and the function that replaces them. The key must not change. */
export function useDraft(key) {
  const [draft, setDraft] = useState(() => new Map(JSON.parse(sessionStorage.getItem(`draft:${key}`))));
  const keep = (pairs) => {
    keepDraft(key, pairs);
    setDraft(new Map(pairs));
  };
  return [draft, keep];
}
