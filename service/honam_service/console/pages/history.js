import { versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, lines, Table, version } from "../lib/elements.js";
import { time } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useList } from "../lib/requests.js";
import { may } from "../lib/session.js";

const warnings = ({ details }) =>
  (details.warnings ?? []).map(({ message }) => html`<span class="fault">${message}</span>`);

/** Each has a `time`, `version`, `descriptions`, `who` and `reason`. */
export function ChangeTable({ changes, ...table }) {
  const rows = changes.map((change) => [
    time(change.time),
    change.is_imported ? `${change.version}, before the import` : change.version && version(change.version),
    lines(change.descriptions),
    change.who,
    change.reason,
  ]);
  return html`<${Table} headers=${["When", "Version", "What", "Who", "Why"]} rows=${rows} ...${table} />`;
}

/** `events` are newest first. With `canRollBack`, each alias's latest move has a link that undoes it. */
export function HistoryTable({ events, canRollBack }) {
  const rollBack = (event) => {
    const isLatest = event.alias && event === events.find((other) => other.alias === event.alias);
    if (!canRollBack || !isLatest || !event.previous_version) return null;
    const id = `${event.name}@${event.previous_version}`;
    const verb = event.action === "rolled_back" ? "Return" : "Roll back";
    return html`<a href=${versionLink(id, "promote", { alias: event.alias })}>${verb} to ${id}</a>`;
  };
  const changes = events.map((event) => ({
    ...event,
    version: event.version && `${event.name}@${event.version}`,
    descriptions: [...event.descriptions, ...warnings(event), rollBack(event)].filter(Boolean),
  }));
  return html`<${ChangeTable} label="History" changes=${changes} first=${10} />`;
}

export function History({ name }) {
  const table = (events) => html`<${HistoryTable} events=${events} canRollBack=${may("approve")} />`;
  return html`
    <${Card} title="History of ${name}"><${Loaded} request=${useList(route`models/${name}/history`)}>${table}<//><//>
  `;
}
