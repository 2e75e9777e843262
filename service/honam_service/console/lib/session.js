// Who is signed in. The key, and any case that was typed, last as long as the tab.

import { createStore } from "./preact.js";

const REVOKED = "Your key is unknown or revoked. Sign in with another to go on.";
const NEEDED = "This server now needs a key. Sign in to go on.";

/** `revision` counts the sign-ins and the changes to the registry. After each, every request is made again. */
export const session = createStore({ access: null, interruption: null, revision: 0 });

export const storedKey = () => sessionStorage.getItem("key");
export const keepKey = (key) => sessionStorage.setItem("key", key);
export const may = (scope) => Boolean(session.get().access?.scopes.includes(scope));
export const refresh = () => session.set({ revision: session.get().revision + 1 });

export function start(access) {
  session.set({ access });
  if (!access.open && !access.key && storedKey()) interrupt();
}

export function signIn(key, access) {
  keepKey(key);
  session.set({ access, interruption: null });
  refresh();
}

export function interrupt() {
  session.set({ interruption: session.get().interruption ?? (storedKey() ? REVOKED : NEEDED) });
  sessionStorage.removeItem("key");
}

export function signOut() {
  sessionStorage.clear();
  session.set({ access: { open: false, key: null, scopes: [] }, interruption: null });
}

/** A case's values are personal, so they are kept here and never in the address. */
export const typedCase = (name) => new Map(JSON.parse(sessionStorage.getItem(`case:${name}`)));
export const keepCase = (name, values) => sessionStorage.setItem(`case:${name}`, JSON.stringify([...values]));
