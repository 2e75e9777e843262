// Builds elements. Every string becomes a text node, so nothing from a model or a record can become markup.

export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const card = (title, ...children) => h("section.card", {}, title && h("h2", {}, title), children);
export const stack = (...children) => h("div.stack", {}, children);
export const muted = (...text) => h("p.muted", {}, text);
export const note = (...text) => h("p.note", {}, text);
export const failure = (error) => h("p.error", { role: "alert" }, error.message);
export const tag = (text, warn) => h(warn ? "span.tag.warn" : "span.tag", {}, text);
export const field = (label, control, hint) => h("label", {}, h("span", {}, label, hint && h("small", {}, ` ${hint}`)), control);

const pairs = (entries) => entries.filter(([, value]) => value != null && value !== false);
export const facts = (entries) => h("dl.facts", {}, pairs(entries).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
export const figures = (entries) =>
  h("dl.figures", {}, pairs(entries).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));

export const select = (options, chosen, attributes = {}) =>
  h("select", attributes, options.map((option) => {
    const [value, text] = Array.isArray(option) ? option : [option, option];
    return h("option", { value, selected: value === chosen }, text);
  }));

/** A header that starts with `#` marks a column of numbers. */
export function table(label, headers, rows) {
  const kind = (column) => (headers[column].startsWith("#") ? ".number" : "");
  const titles = headers.map((text) => text.replace(/^#/, ""));
  const head = h("tr", {}, titles.map((title, column) => h(`th${kind(column)}`, { scope: "col" }, title)));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell, column) => h(`td${kind(column)}`, { "data-title": titles[column] }, cell))));
  const whole = h(headers.length > 4 ? "table.wide" : "table", { "aria-label": label }, h("thead", {}, head), h("tbody", {}, body));
  return h("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, whole);
}

/** The first rows, and a button for more. */
export function longTable(label, headers, rows, count = 15) {
  const place = h("div");
  const draw = (shown) => {
    const more = h("button.link", { type: "button", onclick: () => draw(shown * 4).firstChild.focus() }, `Show more of ${rows.length}`);
    return fill(place, table(label, headers, rows.slice(0, shown)), rows.length > shown && more);
  };
  return draw(count);
}

/** A place whose `show` takes slow work. Only the latest is shown, so a late answer cannot replace a newer one. */
export function outlet(work) {
  const place = h("div.stack");
  let latest = 0;
  place.show = async (next) => {
    const turn = ++latest;
    place.setAttribute("aria-busy", true);
    if (!place.firstChild) fill(place, muted("Loading…"));
    const content = await (async () => next())().catch(failure);
    if (turn !== latest) return;
    fill(place, content).removeAttribute("aria-busy");
  };
  if (work) place.show(work);
  return place;
}

/** A form that shows its action's outcome below itself, and cannot be sent twice at once. */
export function actionForm(label, controls, action, result = outlet()) {
  const button = h("button", {}, label);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    await result.show(action);
    button.ariaDisabled = "false";
  };
  result.ariaLive = "polite";
  return [h("form.row", { onsubmit }, controls, button), result];
}

/** A search box that hides the elements whose names do not hold its text. */
export function finder(label, named) {
  const nothing = h("p.muted", { hidden: true, role: "status" }, "Nothing has that in its name.");
  const oninput = ({ target }) => {
    for (const [name, element] of named) element.hidden = !name.toLowerCase().includes(target.value.trim().toLowerCase());
    nothing.hidden = named.some(([, element]) => !element.hidden);
  };
  return [field(label, h("input", { type: "search", oninput })), nothing];
}

export function whenSeen(element, action) {
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    action();
  }, { rootMargin: "200px" });
  watcher.observe(element);
  return element;
}
