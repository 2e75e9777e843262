// The service's own routes, called with the key that was signed in with. The key lasts as long as the tab.

export const access = { open: false, key: null, scopes: [] };

export const encoded = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export async function send(method, path, { query = {}, body } = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const search = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  const key = sessionStorage.getItem("key");
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(`${path}?${search}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server did not answer. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error?.message ?? `The server answered ${response.status}.`);
}

export const get = async (path, query) => (await send("GET", path, { query })).json();
export const post = async (path, body) => (await send("POST", path, { body })).json();

export async function everyItem(path, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

export const refreshAccess = async () => Object.assign(access, await get("access"));
export const may = (scope) => access.scopes.includes(scope);
export const lacking = (scope) => `This needs a key with the “${scope}” scope, which “${access.key}” does not have.`;
