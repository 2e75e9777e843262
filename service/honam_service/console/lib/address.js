// The address holds the view, as in #/model/credit@2/features?feature=age, so that Back, reload and links all keep it.

import { createStore } from "./preact.js";

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // a link that was cut short in the middle of an escape
  }
}

function read() {
  const [path, ...search] = location.hash.slice(1).split("?");
  return { path: path.split("/").slice(1).map(decoded), search: new URLSearchParams(search.join("?")) };
}

export const address = createStore(read());
addEventListener("hashchange", () => address.set(read()));

/** A list repeats its key, and an empty value leaves its key out. */
export function searchOf(values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const search = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return search && `?${search}`;
}

export const link = (path, values) =>
  `#/${path.map(encodeURIComponent).join("/").replaceAll("%40", "@")}${searchOf(values)}`;
export const versionLink = (id, tab = "overview", values) => link(["model", id, tab], values);

export function go(href, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href);
  address.set(read());
}

/** The view's own values. `set` is a step that Back undoes, and `type` is for keystrokes, which are not. */
export function useView() {
  const { search } = address.use();
  const href = (changes) => {
    const now = address.get();
    const kept = [...now.search.keys()].map((name) => [name, now.search.getAll(name)]);
    return link(now.path, { ...Object.fromEntries(kept), ...changes });
  };
  return {
    get: (name) => search.get(name) ?? "",
    all: (name) => search.getAll(name),
    href,
    set: (changes) => go(href(changes)),
    type: (changes) => go(href(changes), { replace: true }),
  };
}

/** Waits for slow work, and then goes on only if the person has not left the page meanwhile. */
export async function thenIfStillHere(work, goOn) {
  const page = String(address.get().path);
  const outcome = await work;
  if (String(address.get().path) === page) goOn(outcome);
}
