// The parts that pages are built from.

import { versionLink } from "./address.js";
import { html, useEffect, useRef, useState } from "./preact.js";
import { useGet } from "./requests.js";
import { may, SCOPES, session } from "./session.js";

export const Card = ({ title, about, children }) => html`
  <section class="card">
    ${title && html`<h2>${title}</h2>`}
    ${about && html`<p class="muted">${about}</p>`}
    ${children}
  </section>
`;

export const muted = (text) => html`<p class="muted">${text}</p>`;
export const note = (text) => html`<p class="note">${text}</p>`;
export const warning = (text) => html`<p class="warning"><strong>Warning.</strong> ${text}</p>`;
export const tag = (text, isWarning) => html`<span class=${isWarning ? "tag warn" : "tag"}>${text}</span>`;
export const version = (id, tab) => html`<a href=${versionLink(id, tab)}>${id}</a>`;
export const lines = (items) => items.map((item) => html`<div>${item}</div>`);

export const anchor = (href, text) => html`<a href=${href}>${text}</a>`;
export const folded = (title, content) => html`<details><summary>${title}</summary>${content}</details>`;
export const listed = (label, items) =>
  html`<ul aria-label=${label}>${items.map((item) => html`<li>${item}</li>`)}</ul>`;

const LONG_WORD = /\S{16}/;
const JOINTS = /(?<=[_./])(?=\p{L})|(?<=\p{Ll})(?=\p{Lu})/u;

/** A long name can then break at an underscore or before a capital, and not in the middle of a word. */
export const breakable = (text) =>
  typeof text === "string" && LONG_WORD.test(text) ? text.split(JOINTS).map((part) => [part, html`<wbr />`]) : text;

/** What is too wide for it scrolls sideways, and then the keyboard can reach it too. */
export function Scroll({ label, children, ...attributes }) {
  const box = useRef();
  const [overflows, setOverflows] = useState(false);
  useEffect(() => {
    const own = box.current;
    const watcher = new ResizeObserver(() => setOverflows(own.scrollWidth > own.clientWidth));
    for (const element of [own, own.firstElementChild]) watcher.observe(element);
    return () => watcher.disconnect();
  }, []);
  const reachable = overflows && { tabindex: 0, role: "group", "aria-label": `${label}, which scrolls sideways` };
  return html`<div class="scroll" ref=${box} ...${reachable} ...${attributes}>${children}</div>`;
}

/** Says what some metrics are, from their titles by key. `more` are other titles with their meanings. */
export function Meanings({ names = {}, more = [] }) {
  const known = useGet("metric-meanings").last ?? {};
  const pairs = [...Object.entries(names).map(([key, title]) => [title, known[key]]), ...more];
  return pairs.some(([, meaning]) => meaning) && folded("What these figures mean", longFacts(pairs));
}

/** A figure, with its interval below it. */
export const within = (write, value, interval) => html`
  ${write(value)}${interval && html`<div class="muted">${write(interval[0])} to ${write(interval[1])}</div>`}
`;

const definitions = (pairs) =>
  pairs
    .filter(([, value]) => value != null && value !== false)
    .map(
      ([name, value]) => html`
        <div>
          <dt>${breakable(name)}</dt>
          <dd>${value}</dd>
        </div>
      `,
    );

export const facts = (pairs) => html`<dl class="facts">${definitions(pairs)}</dl>`;
/** On a phone, each stands below its name. */
export const longFacts = (pairs) => html`<dl class="facts long">${definitions(pairs)}</dl>`;
export const figures = (pairs) => html`<dl class="figures">${definitions(pairs)}</dl>`;

/** A header that starts with `#` marks a column of numbers. With `first`, the other rows wait behind a button. */
export function Table({ label, headers, rows, first = Infinity, isWide = headers.length > 4 }) {
  const [shown, setShown] = useState(first);
  const titles = headers.map((text) => text.replace(/^#/, ""));
  const kinds = headers.map((text) => (text.startsWith("#") ? "number" : undefined));
  const row = (cells) => html`
    <tr>
      ${cells.map((cell, column) => html`<td class=${kinds[column]} data-title=${titles[column]}>${breakable(cell)}</td>`)}
    </tr>
  `;
  return html`
    <${Scroll} label=${label}>
      <table class=${isWide ? "wide" : undefined} aria-label=${label}>
        <thead>
          <tr>
            ${titles.map((title, column) => html`<th scope="col" class=${kinds[column]}>${breakable(title)}</th>`)}
          </tr>
        </thead>
        <tbody>${rows.slice(0, shown).map(row)}</tbody>
      </table>
      ${
        rows.length > shown &&
        html`
          <button type="button" class="link" onClick=${() => setShown(shown * 4)}>Show more of ${rows.length}</button>
        `
      }
    <//>
  `;
}

export function Needs({ scope, children }) {
  const { access } = session.use();
  if (may(scope)) return children;
  const where = may(scope, null) ? " for this model" : "";
  return note(
    `This needs the “${scope}” scope${where}, to ${SCOPES[scope]}. An administrator can give it to “${access.key}”.`,
  );
}

/** Whether the element has come near the screen, so that a page of 79 charts draws only a few. */
export function useSeen(element) {
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    const onChange = (entries) => entries.some((entry) => entry.isIntersecting) && setSeen(true);
    const watcher = new IntersectionObserver(onChange, { rootMargin: "200px" });
    watcher.observe(element.current);
    return () => watcher.disconnect();
  }, []);
  return isSeen;
}
