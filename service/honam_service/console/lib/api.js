// The one place that calls the server: with the key, a time-out, and errors that say what to do.

import { searchOf } from "./address.js";
import { interrupt, keepRenewal, keepTokens, storedKey, storedRenewal } from "./session.js";

const QUICK_SECONDS = 20;
const SLOW_SECONDS = 180;
const RENEWAL_RETRY_MS = 10_000;

/** `field` names the input at fault, if one is. `canRetry` says whether the same request might yet succeed.
 * `details` is the server's whole error. */
export class Fault extends Error {
  constructor(message, { code, field, details, canRetry = false } = {}) {
    super(message);
    Object.assign(this, { code, field, details, canRetry });
  }
}

export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

let renewing = null; // shared, since a provider may take each refresh token only once

async function currentKey() {
  const { token, at } = storedRenewal() ?? {};
  if (token && Date.now() >= at) {
    const unlessSignedOut = (keep) => (outcome) => storedRenewal()?.token === token && keep(outcome);
    const postpone = (error) =>
      keepRenewal(error.code === "sign_in_refused" ? null : token, Date.now() + RENEWAL_RETRY_MS);
    renewing ??= send("POST", "sign-in/renew", { key: null, body: { refresh_token: token } }).then(
      unlessSignedOut(keepTokens),
      unlessSignedOut(postpone),
    );
    await renewing;
    renewing = null;
  }
  return storedKey();
}

/** `read` is `json`, `text` or `blob`. `isSlow` is for work that can take minutes, such as a report. */
export async function send(method, path, { query, body, read = "json", isSlow, signal, key } = {}) {
  if (key === undefined) key = await currentKey();
  const seconds = isSlow ? SLOW_SECONDS : QUICK_SECONDS;
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), seconds * 1000);
  try {
    const response = await fetch(path + searchOf(query), {
      method,
      headers: key ? { Authorization: `Bearer ${key}` } : {},
      body: body instanceof FormData ? body : JSON.stringify(body),
      signal: AbortSignal.any([deadline.signal, signal].filter(Boolean)),
    });
    if (response.ok) return response.status === 204 ? null : await response[read]();
    if (response.status === 401 && key === storedKey()) interrupt();
    throw await faultOf(response);
  } catch (error) {
    if (error instanceof Fault) throw error;
    const cause = deadline.signal.aborted ? `did not answer in ${seconds} seconds` : "could not be reached";
    throw new Fault(`The server ${cause}.`, { canRetry: true });
  } finally {
    clearTimeout(timer);
  }
}

async function faultOf(response) {
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message?.replace(/^Row \d+, /, "") ?? `The server answered ${response.status}.`;
  const field = error?.feature ?? error?.code?.replace(/^invalid_/, "");
  return new Fault(message, {
    code: error?.code,
    field,
    details: error,
    canRetry: response.status >= 500 || response.status === 401,
  });
}

export async function everyItem(path, { query, signal }) {
  const items = [];
  let cursor = null;
  do {
    const page = await send("GET", path, { query: { ...query, limit: 1000, cursor }, signal });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const download = async (path, query, name) =>
  save(await send("GET", path, { query, read: "blob", isSlow: true }), name);
