// Charts that are tables, so that every name is whole, and every bar has its figure beside it, on any screen.

import { breakable, Scroll } from "../lib/elements.js";
import { cell, multiplier, number, signed, termName } from "../lib/format.js";
import { html } from "../lib/preact.js";

const WATERFALL_TERMS = 12;
const MAPPED_FEATURES = 20;

/** A row has a `name`, a `text`, any `band` and `extras`, and a bar `from` one value `to` another, or a mark `at` one. */
export function Bars({ label, headers, rows, range }) {
  const ends = rows.flatMap((row) => (row.at == null ? [row.from, row.to] : [row.at]));
  const [low, high] = range ?? [Math.min(...ends), Math.max(...ends)];
  const place = (value) => Math.min(100, Math.max(0, (100 * (value - low)) / (high - low || 1)));
  const span = (one, other) => ({
    left: `${place(Math.min(one, other))}%`,
    width: `${Math.abs(place(one) - place(other))}%`,
  });
  const draw = (row) => html`
    <tr class=${row.at == null ? undefined : "total"}>
      <th scope="row">${breakable(row.name)}</th>
      <td class="track" aria-hidden="true">
        <div>
          ${row.from === 0 && html`<span class="zero" style=${span(0, 0)} />`}
          ${
            row.at == null &&
            html`
              <span
                class="bar ${row.tone ?? (row.to > row.from ? "raises" : "lowers")}"
                style=${span(row.from, row.to)}
              />
            `
          }
          ${row.at != null && html`<span class="mark" style=${span(row.at, row.at)} />`}
          ${row.band && html`<span class="whisker" style=${span(...row.band)} />`}
        </div>
      </td>
      <td class="number" title=${row.band?.map(signed).join(" to ")}>${row.text}</td>
      ${row.extras?.map((extra) => html`<td class="number muted">${extra}</td>`)}
    </tr>
  `;
  const [name, ...others] = headers;
  return html`
    <${Scroll} label=${label}><table class="bars" aria-label=${label}>
      <thead>
        <tr>
          <th scope="col">${name}</th>
          <td aria-hidden="true" />
          ${others.map((title) => html`<th scope="col" class="number">${title}</th>`)}
        </tr>
      </thead>
      <tbody>${rows.map(draw)}</tbody>
    </table><//>
  `;
}

/** `values` maps each feature to what the case holds for it. If the terms `multiply`, each has its factor too. */
export function Waterfall({ result, values, multiply }) {
  const named = (name) =>
    html`${breakable(name)} ${values.has(name) && html`<span class="muted">= ${cell(values.get(name))}</span>`}`;
  const terms = [
    ...Object.entries(result.features).map(([name, contribution]) => [named(name), contribution]),
    ...result.interactions.map((term) => [termName(term.features), term.contribution]),
  ].sort((one, two) => Math.abs(two[1]) - Math.abs(one[1]));
  const rest = terms.slice(WATERFALL_TERMS).reduce((sum, term) => sum + term[1], result.remainder);
  const steps = [["Offset or exposure", result.offset], ...terms.slice(0, WATERFALL_TERMS), ["All other terms", rest]];
  const total = (name, at) => ({ name, at, text: number(at), extras: multiply ? [number(Math.exp(at))] : [] });
  const rows = [total("Baseline", result.baseline)];
  let level = result.baseline;
  for (const [name, step] of steps.filter(([, step]) => Math.abs(step) > 1e-12)) {
    rows.push({ name, from: level, to: level + step, text: signed(step), extras: multiply ? [multiplier(step)] : [] });
    level += step;
  }
  rows.push(total("Score", result.score));
  return html`<${Bars} label="From baseline to score" headers=${["Term", "Adds", ...(multiply ? ["Multiplies"] : [])]} rows=${rows} />`;
}

/** The features of the strongest pairs. Columns go by their row's number, so that no name is cut. */
export function PairMap({ pairs, hrefOf }) {
  const names = [...new Set(pairs.flatMap((term) => term.features))].slice(0, MAPPED_FEATURES);
  const shaded = (row, column) => {
    const term = row !== column && pairs.find(({ features }) => features.includes(row) && features.includes(column));
    if (!term) return html`<td />`;
    const text = `${termName(term.features)}: ${number(term.importance)}`;
    const opacity = 0.15 + (0.85 * term.importance) / (pairs[0].importance || 1);
    return html`
      <td><a href=${hrefOf(term.features)} title=${text} aria-label=${text} tabindex="-1" style=${{ opacity }} /></td>
    `;
  };
  return html`
    <${Scroll} label="Importance of each pair">
      <table class="pairs" aria-label="Importance of each pair">
        <thead>
          <tr>
            <td />
            ${names.map((_, index) => html`<th scope="col">${index + 1}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${names.map(
            (row, index) => html`
              <tr>
                <th scope="row">${index + 1}. ${row}</th>
                ${names.map((column) => shaded(row, column))}
              </tr>
            `,
          )}
        </tbody>
      </table>
    <//>
  `;
}
