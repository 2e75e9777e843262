// A challenger on trial beside production: starting it, the two side by side, and ending it.

import { Fault, route, send } from "../lib/api.js";
import {
  Card,
  figures,
  folded,
  muted,
  note,
  Table,
  version as versionAnchor,
  warning,
  within,
} from "../lib/elements.js";
import { count, exact, number, signed, time } from "../lib/format.js";
import { Form, faultIn, readNumber, reasonField, SelectField, TextField, useConsent } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useGet, useList, useReport } from "../lib/requests.js";
import { may, refresh } from "../lib/session.js";
import { Comparison } from "./compare.js";
import { requestLink } from "./requests.js";

const KINDS = [
  ["shadow", "Shadow: it decides nothing"],
  ["canary", "Canary: it decides for some callers"],
];
// Each limit's label, and what its value is multiplied by to be shown.
const LIMITS = {
  max_ratio_drop: ["Stop if the ratio of groups' favourable rates falls by over", 1],
  max_loss_rise: ["Stop if the error on outcomes rises by over (%)", 100],
  max_approval_change: ["Stop if the favourable rate moves by over (points)", 100],
};
const FIRST_LIMITS = { max_ratio_drop: 0.1, max_loss_rise: 0.1, max_approval_change: 0.3 };

function readWithin(text, field, low, high) {
  const value = readNumber(text.replace(/%\s*$/, ""), field);
  if (value < low || value > high) throw new Fault(`Give a number from ${low} to ${exact(high)}.`, { field });
  return value;
}

/** The warnings that are not accepted yet: a box for them, and a function that gives their codes once it is ticked. */
function useAcceptance(plan, rollout) {
  const [consentBox, requireConsent] = useConsent();
  const warnings = plan.warnings.filter(({ code }) => !rollout?.accepted.includes(code));
  const box = (action) =>
    warnings.length > 0 &&
    html`
      ${warnings.map(({ message }) => warning(message))}
      ${consentBox(action)}
    `;
  const codes = () => {
    if (warnings.length) requireConsent();
    return warnings.map(({ code }) => code);
  };
  return [box, codes];
}

function Start({ plan, running }) {
  const { name, version } = plan;
  const [kind, setKind] = useState(running ? "canary" : "shadow");
  const [reason, setReason] = useState("");
  const shown = ([key, value]) => [key, exact(value * LIMITS[key][1]).replaceAll(",", "")];
  const [texts, setTexts] = useState({
    percent: String(running?.percent ?? 10),
    ...Object.fromEntries(Object.entries(running?.limits ?? FIRST_LIMITS).map(shown)),
  });
  const [box, codes] = useAcceptance(plan, running);
  const limit = ([key, [, scale]]) => [
    key,
    readWithin(texts[key], key, 0, key === "max_loss_rise" ? 10_000 : scale) / scale,
  ];
  const canary = () => ({
    percent: readWithin(texts.percent, "percent", 0.01, 100),
    ...Object.fromEntries(Object.entries(LIMITS).map(limit)),
    accept: codes(),
  });
  const action = useAction(async () => {
    const body = { version, reason, ...(kind === "shadow" ? { shadow: true } : canary()) };
    await send("POST", route`models/${name}/rollout`, { body, isSlow: true });
    refresh();
  });
  const numberField = (key, label, hint) => html`
    <${TextField}
      label=${label}
      hint=${hint}
      inputmode="decimal"
      value=${texts[key]}
      onChange=${(text) => setTexts({ ...texts, [key]: text })}
      error=${faultIn(action, key)}
    />
  `;
  const waits = kind === "canary" && plan.approvals_needed > 0 && !running?.approved_request;
  const submit = waits ? "Ask for approval" : running ? "Change the rollout" : `Start the ${kind}`;
  return html`
    <${Form} action=${action} submit=${submit}>
      <${SelectField} label="Kind of rollout" options=${KINDS} value=${kind} onChange=${setKind} />
      ${
        kind === "canary" &&
        html`
          ${numberField("percent", "Share of callers' ids (%)", "Raising it later moves nobody back.")}
          ${Object.entries(LIMITS).map(([key, [label]]) => numberField(key, label))} ${box(action)}
        `
      }
      ${reasonField("Reason for the rollout", action, reason, setReason)}
    <//>
  `;
}

function End({ verb, name, submit, acceptance: [box, codes] = [] }) {
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    await send("POST", route`models/${name}/rollout/${verb}`, { body: { reason, accept: codes?.() }, isSlow: true });
    refresh();
  });
  return html`
    <${Form} action=${action} submit=${submit} isQuiet>
      ${box?.(action)} ${reasonField(`Reason to ${verb}`, action, reason, setReason)}
    <//>
  `;
}

function Controls({ plan, running }) {
  const { name, approvals_needed: needed } = plan;
  const acceptance = useAcceptance(plan, running);
  const open = useList("requests", { model: name, status: "open" }).data ?? [];
  const waiting = open
    .filter(({ proposal }) => proposal.version === plan.version)
    .map((request) => html`<p class="note" role="status">${requestLink(request)}, waits for approval.</p>`);
  if (!may("approve") && !(needed && may("develop")))
    return [waiting, muted("Starting or ending a rollout needs the “approve” scope.")];
  if (!running) return html`${waiting}<${Start} plan=${plan} />`;
  const promote = needed ? "Ask for its promotion" : `Promote ${running.challenger}`;
  return html`
    ${waiting} ${folded("Change its share", html`<${Start} key=${running.event} plan=${plan} running=${running} />`)}
    ${folded("Finish it", html`<${End} verb="finish" name=${name} submit=${promote} acceptance=${acceptance} />`)}
    ${may("approve") && folded("Stop it", html`<${End} verb="stop" name=${name} submit="Stop the rollout" />`)}
  `;
}

function Behind({ title, terms }) {
  const rows = terms.map(({ term, mean_change: change }) => [term, signed(change)]);
  const table = html`<${Table} label=${title} headers=${["Term", "#Mean change in their score"]} rows=${rows} />`;
  return rows.length > 0 && html`<${Card} title=${title}>${table}<//>`;
}

function Outcomes({ report: { champion, challenger, comparison }, names }) {
  const figure = ({ metrics, intervals }, name) => within(number, metrics[name], intervals[name]);
  const rows = comparison.measures
    .filter(({ name }) => name in champion.metrics)
    .map(({ name, title }) => [title, figure(champion, name), figure(challenger, name)]);
  return html`
    <${Card} title="On ${count(champion.rows)} outcomes" about="Each figure has its 95% interval below it.">
      <${Table} label="On outcomes" headers=${["Measure", ...names.map((name) => `#${name}`)]} rows=${rows} />
    <//>
  `;
}

function Report({ report, rule }) {
  const { rollout, counts, comparison } = report;
  const names = [rollout.champion, rollout.challenger];
  const { ended } = rollout;
  return html`
    <${Card} title=${ended ? "The last rollout" : "So far"}>
      ${ended && html`<p>${rollout.summary}</p>`}
      ${ended && muted(`It ended ${time(ended.time)}, by ${ended.by.person}. ${ended.reason}`)}
      ${report.breaches.map((text) => warning(`Past a limit. ${text}`))}
      ${figures([
        [`Decided by ${names[0]}`, count(counts.champion)],
        [`Decided by ${names[1]}`, count(counts.challenger)],
        ["Scored by both", count(counts.shadowed)],
        [`Left to ${names[0]}, as ${names[1]} could not take them`, counts.kept > 0 && count(counts.kept)],
        ["Refused by the other version", counts.refused > 0 && count(counts.refused)],
        ["Not compared, as the server was busy", counts.dropped > 0 && count(counts.dropped)],
      ])}
    <//>
    ${report.notes.map(note)}
    ${comparison && html`<${Comparison} report=${comparison} rule=${rule} names=${names} noun="decisions" />`}
    <div class="columns">
      <${Behind} title="Behind the changes to favourable" terms=${report.behind_favourable} />
      <${Behind} title="Behind the changes to unfavourable" terms=${report.behind_unfavourable} />
    </div>
    ${report.champion && html`<${Outcomes} report=${report} names=${names} />`}
  `;
}

function LatestReport({ name, rule }) {
  const request = useReport(may("reports") && route`models/${name}/rollout`);
  if (request.error?.code === "unknown_rollout") return null;
  return html`<${Loaded} request=${request}>${(report) => html`<${Report} report=${report} rule=${rule} />`}<//>`;
}

function Rollout({ version, running }) {
  const challenger = running?.challenger ?? version.id;
  const draw = (plan) =>
    plan.changed && plan.previous_version
      ? html`<${Controls} key=${running?.id} plan=${plan} running=${running} />`
      : muted("To try a version beside the one in production, open that version.");
  const about = running
    ? html`
        <p role="status">${running.summary} ${running.percent && `It stops itself if ${running.stops_if}.`}</p>
        ${challenger !== version.id && html`<p class="muted">The version on trial is ${versionAnchor(challenger, "rollout")}.</p>`}
      `
    : muted(`No rollout of ${version.name} is running.`);
  return html`
    <${Card} title="Rollout of ${running ? challenger : version.name}">
      ${about}
      <${Loaded} request=${useGet(route`models/${challenger}/promotion-preview`)}>${draw}<//>
    <//>
  `;
}

export function RolloutPage({ version }) {
  const draw = ({ items: [running] }) => html`<${Rollout} version=${version} running=${running} />`;
  return html`
    <${Loaded} request=${useGet("rollouts", { model: version.name })}>${draw}<//>
    <${LatestReport} name=${version.name} rule=${version.rule} />
  `;
}
