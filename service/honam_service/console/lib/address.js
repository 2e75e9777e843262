// The address holds the view, as in #/model/credit@2/features?feature=age, so that Back, reload and links all keep it.

import { createStore } from "./preact.js";
import { scrollOnArrival } from "./scrolling.js";

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // a link that was cut short in the middle of an escape
  }
}

const CARRIED = ["class", "groups", "favourable"];
/** By a model's name, the choices that go with a person from one of its screens to the next. */
const carried = new Map();
export const nameOf = (id) => id.split("@")[0];

function read() {
  const [route, ...rest] = location.hash.slice(1).split("?");
  const [path, search] = [route.split("/").slice(1).map(decoded), new URLSearchParams(rest.join("?"))];
  if (path[0] === "model" && path[1])
    carried.set(nameOf(path[1]), Object.fromEntries(CARRIED.map((name) => [name, search.get(name)])));
  return { path, search };
}

export const address = createStore(read());

function arrive() {
  const before = String(address.get().path);
  address.set(read());
  scrollOnArrival(String(address.get().path) !== before);
}
addEventListener("hashchange", arrive);

/** A list repeats its key, and an empty value leaves its key out. */
export function searchOf(values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const search = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return search && `?${search}`;
}

export const link = (path, values) =>
  `#/${path.map(encodeURIComponent).join("/").replaceAll("%40", "@")}${searchOf(values)}`;
export const versionLink = (id, tab = "overview", values) =>
  link(["model", id, tab], { ...carried.get(nameOf(id)), ...values });

export function go(href, { replace = false } = {}) {
  if (replace) {
    history.replaceState(history.state, "", href);
    address.set(read());
  } else {
    history.pushState(null, "", href);
    arrive();
  }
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
