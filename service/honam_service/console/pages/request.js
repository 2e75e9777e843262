// One request, with all that an approver should weigh, and then the answer.

import { route, send } from "../lib/api.js";
import { Card, figures, lines, longFacts, Meanings, muted, note, Table, version, warning } from "../lib/elements.js";
import { metricPairs, time, titled } from "../lib/format.js";
import { Form, reasonField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useGet, useReport } from "../lib/requests.js";
import { may, refresh } from "../lib/session.js";
import { Comparison } from "./compare.js";
import { disparities } from "./fairness.js";
import { ChangeTable } from "./history.js";
import { statusTag } from "./requests.js";

const hash = (text) => text && html`<code>${text}</code>`;

function Promotion({ name, proposal }) {
  const [id, replaced] = [proposal.version, proposal.previous_version].map((number) => number && `${name}@${number}`);
  const described = useGet(may("read", name) && route`models/${id}`).data;
  const changes = useReport(may("read", name) && route`models/${id}/summary`).data?.changes;
  const fairness = useReport(!replaced && may("reports", name) && route`models/${id}/fairness`).data;
  const anchor = (each) => (may("read", name) ? version(each) : each);
  const asPromotion = `${id} may make recorded decisions, until ${proposal.alias} is rolled back or removed.`;
  const asCanary = `${id} decides for ${proposal.percent}% of callers' ids. It stops itself if ${proposal.stops_if}.`;
  const isWithheld = replaced && !proposal.notes.length && !(proposal.comparison && may("read", name));
  return html`
    <${Card} title="What would change">
      ${longFacts([
        ["Version", anchor(id)],
        ["Its fingerprint", hash(proposal.sha256)],
        ["Made by", lines([...new Set(proposal.made_by.map(({ person }) => person))])],
        ["Alias", proposal.alias],
        [proposal.percent ? "Runs beside" : "Replaces", replaced ? anchor(replaced) : "Nothing, as the alias is new"],
        ["That one's fingerprint", hash(proposal.previous_sha256)],
      ])}
      <ul aria-label="Differences">
        ${proposal.differences.map((text) => html`<li>${text}</li>`)}
      </ul>
      ${proposal.warnings.map(({ message }) => warning(message))} ${proposal.notes.map(note)}
      ${muted(`Once approved, ${proposal.percent ? asCanary : asPromotion}`)}
      ${isWithheld && note("The comparison of the two needs the “read” and “reports” scopes.")}
    <//>
    ${proposal.comparison && described && html`<${Comparison} report=${proposal.comparison} rule=${described.rule} names=${[replaced, id]} />`}
    ${fairness && described && disparities(fairness, described.rule)}
    ${
      described &&
      changes &&
      html`
        <${Card} title="How ${id} was made">
          ${figures(metricPairs(described))}
          <${Meanings} names=${described.metric_names} />
          <${ChangeTable} label="Changes" changes=${changes} />
        <//>
      `
    }
  `;
}

function Answer({ request, verb, isQuiet }) {
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    await send("POST", route`requests/${request.id}/${verb}`, { body: { reason }, isSlow: true });
    refresh();
  });
  return html`
    <${Form} action=${action} submit=${titled(verb)} isQuiet=${isQuiet}>
      ${reasonField(`Reason to ${verb}`, action, reason, setReason)}
    <//>
  `;
}

function Answers({ request }) {
  const other = (verb) => html`
    <details>
      <summary>${titled(verb)} this request</summary>
      <${Answer} request=${request} verb=${verb} isQuiet />
    </details>
  `;
  const isOwn = useGet("me").data?.actor.person === request.asked.by.person;
  return html`
    <${Card} title="Your answer">
      ${request.obstacle ? note(request.obstacle) : html`<${Answer} request=${request} verb="approve" />`}
      ${!isOwn && may("approve", request.name) && other("reject")}
      ${(isOwn || may("admin", request.name)) && other("withdraw")}
    <//>
  `;
}

function Request({ request }) {
  const said = (what, each) => each && [time(each.time), what, each.who, each.reason];
  const steps = [
    said("Asked", request.asked),
    ...request.approvals.map((each) => said("Approved", each)),
    said(titled(request.status), request.closed),
  ].filter(Boolean);
  return html`
    <div class="row title">
      <h1>Request ${request.id}, to ${request.summary}</h1>
      <span role="status">${statusTag(request)}</span>
    </div>
    ${request.lapsed_because && warning(`${request.lapsed_because} It must be asked for again.`)}
    <${Card} title="So far"><${Table} label="So far" headers=${["When", "What", "Who", "Why"]} rows=${steps} isWide /><//>
    ${request.proposal.version && html`<${Promotion} name=${request.name} proposal=${request.proposal} />`}
    ${request.status === "open" && html`<${Answers} request=${request} />`}
  `;
}

export function RequestPage({ id }) {
  const draw = (request) => html`<${Request} request=${request} />`;
  return html`<${Loaded} request=${useGet(route`requests/${id}`)}>${draw}<//>`;
}
