import { Card, Meanings, muted, Table, tag, version } from "../lib/elements.js";
import { metricPairs, time, titled } from "../lib/format.js";
import { useSearch } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useList } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { alertTags } from "./alerts.js";

const HEADERS = ["Version", "Standing", "Origin", "On held-out rows", "Made"];

function lineage({ parent, origin, masked }) {
  const without = masked.length > 0 && html`<div class="muted">Without ${masked.join(", ")}</div>`;
  if (!parent) return [titled(origin), without];
  return html`From ${version(parent)}, ${origin === "thresholded" ? "with another threshold" : origin}${without}`;
}

/** Production comes first, then the other versions that have an alias, and then the newest. */
function Family({ name, versions, alerts }) {
  const rank = ({ aliases }) => (aliases.includes("production") ? 2 : Math.sign(aliases.length));
  const rows = versions
    .toSorted((one, two) => rank(two) - rank(one) || two.version - one.version)
    .map((each) => [
      version(each.id),
      [...each.aliases.map((alias) => tag(alias)), ...alertTags(alerts, each.id)].map((one) => [one, " "]),
      lineage(each),
      metricPairs(each)
        .slice(0, 2)
        .map((pair) => pair.join("\u00a0"))
        .join(" · ") || "Not measured",
      `${time(each.created_at)} by ${each.who}`,
    ]);
  const first = Math.max(8, versions.filter(rank).length);
  return html`
    <${Card} title=${name}>
      <div class="versions">
        <${Table} label="Versions of ${name}" headers=${HEADERS} rows=${rows} first=${first} />
      </div>
      <${Meanings} names=${Object.fromEntries(Object.entries(versions.at(-1).metric_names).slice(0, 2))} />
    <//>
  `;
}

export const NoModels = () =>
  html`<${Card} title="No models yet" about="A model appears here once it has been trained. The manual's tutorial shows how." />`;

export function ModelsPage() {
  const alerts = useList((may("reports") || may("approve")) && "alerts").data ?? [];
  const [search, matches] = useSearch("Find a model");
  const list = (versions) => {
    if (!versions.length) return html`<${NoModels} />`;
    const families = [...Map.groupBy(versions, (each) => each.name)];
    const shown = families.filter(([name]) => matches(name));
    return html`
      ${(families.length > 3 || shown.length < families.length) && html`<div class="row">${search}</div>`}
      ${shown.map(([name, own]) => html`<${Family} key=${name} name=${name} versions=${own} alerts=${alerts} />`)}
      ${!shown.length && muted("No model has that in its name.")}
    `;
  };
  return html`
    <h1>Models</h1>
    <${Loaded} request=${useList("models")}>${list}<//>
  `;
}
