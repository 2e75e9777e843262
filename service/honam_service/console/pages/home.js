// What needs a person's attention, of all that they may see.

import { link, versionLink } from "../lib/address.js";
import { anchor, Card, listed, muted, note, tag, version } from "../lib/elements.js";
import { counted, time } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Loaded, useGet, useList } from "../lib/requests.js";
import { may, mayAny, mayForAll, session } from "../lib/session.js";
import { alertTitle } from "./alerts.js";
import { NoModels } from "./models.js";
import { requestLink } from "./requests.js";

const SHOWN = 5;

/** `itemsOf` gives a line for each thing in the answer. Those past the first few are behind the link `more`. */
function Attention({ title, request, itemsOf, none, more }) {
  const draw = (answer) => {
    const items = itemsOf(answer);
    if (!items.length) return muted(none);
    const isCut = more && items.length > SHOWN;
    return [listed(title, isCut ? items.slice(0, SHOWN) : items), isCut && anchor(more, `See all ${items.length}`)];
  };
  return html`<${Card} title=${title}><${Loaded} request=${request}>${draw}<//><//>`;
}

const Requests = () => html`
  <${Attention}
    title="Requests for you to approve"
    request=${useList("requests", { status: "open" })}
    itemsOf=${(all) => all.filter((each) => !each.obstacle).map((each) => [requestLink(each), `, from ${each.asked.who}`])}
    none="Nothing waits for you."
    more=${link(["requests"])}
  />
`;

const Alerts = () => html`
  <${Attention}
    title="Open alerts"
    request=${useList("alerts", { status: "open" })}
    itemsOf=${(all) => all.map((each) => [anchor(link(["alerts"]), alertTitle(each)), muted(each.message)])}
    none="No alert is open."
    more=${link(["alerts"])}
  />
`;

const Rollouts = () => html`
  <${Attention}
    title="Rollouts under way"
    request=${useGet("rollouts")}
    itemsOf=${({ items }) => items.map((each) => anchor(versionLink(each.challenger, "rollout"), each.summary))}
    none="No version is on trial."
  />
`;

function Log() {
  const draw = ({ checked_at: checked, faults }) => {
    if (faults.length) return faults.map((fault) => html`<p class="error">${fault}</p>`);
    if (!checked) return muted("The server has not checked it yet.");
    return html`<p>${tag("Verified")} The server's last check, at ${time(checked)}, found nothing altered or missing.</p>`;
  };
  return html`
    <${Card} title="The log of decisions">
      <${Loaded} request=${useGet("log-status")}>${draw}<//>
      ${mayForAll("audit") && html`<p>${anchor(link(["log"]), "Verify it now")}</p>`}
    <//>
  `;
}

function InProduction() {
  const request = useList("models");
  if (request.data?.length === 0) return html`<${NoModels} />`;
  const line = (each) => [version(each.id), each.predicts && `, which predicts ${each.predicts}`];
  return html`
    <${Attention}
      title="In production"
      request=${request}
      itemsOf=${(all) => all.filter((each) => each.aliases.includes("production")).map(line)}
      none="None of the ${counted(request.data?.length, "version")} has been promoted."
      more=${link(["models"])}
    />
  `;
}

export function HomePage() {
  const cards = [
    session.use().access.has_protection && may("approve") && Requests,
    mayAny("reports", "approve") && Alerts,
    may("read") && Rollouts,
    ["audit", "reports", "approve"].some(mayForAll) && Log,
    may("read") && InProduction,
  ].filter(Boolean);
  return html`
    <h1>What needs attention</h1>
    <div class="columns">${cards.map((Each) => html`<${Each} key=${Each.name} />`)}</div>
    ${!may("read") && note("A model's own screens, such as the one that sends outcomes, need the “read” scope too.")}
  `;
}
