import { versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, lines, Table, version } from "../lib/elements.js";
import { count, time } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useList } from "../lib/requests.js";
import { may } from "../lib/session.js";

function described({ action, alias, details, name, previous_version: previous }) {
  const verb = action[0].toUpperCase() + action.slice(1).replace("_", " ");
  if (action === "unaliased") return [`Alias ${alias} removed`];
  if (action === "thresholded") return [`Set the threshold to ${details.threshold}`];
  if (action === "simulated") return [`Simulated ${count(details.records)} decisions`];
  if (alias) {
    const warnings = (details.warnings ?? []).map(({ message }) => html`<span class="fault">${message}</span>`);
    return [`${verb} as ${alias}${previous ? `, in place of ${name}@${previous}` : ""}`, ...warnings];
  }
  const changes = [
    ...(details.features?.length ? [`Masked ${details.features.join(", ")}`] : []),
    ...(details.descriptions ?? []),
  ];
  return changes.length ? changes : [verb];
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
  const rows = events.map((event) => [
    time(event.time),
    version(`${event.name}@${event.version}`),
    [lines(described(event)), rollBack(event)],
    event.actor,
    event.reason,
  ]);
  return html`
    <${Table} label="History" headers=${["When", "Version", "What", "Who", "Why"]} rows=${rows} first=${10} />
  `;
}

export function History({ name }) {
  const table = (events) => html`<${HistoryTable} events=${events} canRollBack=${may("admin")} />`;
  return html`
    <${Card} title="History of ${name}"><${Loaded} request=${useList(route`models/${name}/history`)}>${table}<//><//>
  `;
}
