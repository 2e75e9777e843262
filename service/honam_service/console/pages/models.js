import { Card, muted, Table, tag, version } from "../lib/elements.js";
import { metricPairs, time, titled } from "../lib/format.js";
import { useSearch } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useList } from "../lib/requests.js";

const HEADERS = ["Version", "Aliases", "Lineage", "Held-out metrics", "Made"];

function lineage({ parent, origin, masked }) {
  const without = masked.length > 0 && html`<div class="muted">Without ${masked.join(", ")}</div>`;
  if (!parent) return [titled(origin), without];
  return html`From ${version(parent)}, ${origin}${without}`;
}

/** Production comes first, then the other versions that have an alias, and then the newest. */
function Family({ name, versions }) {
  const rank = ({ aliases }) => (aliases.includes("production") ? 2 : Math.sign(aliases.length));
  const rows = versions
    .toSorted((one, two) => rank(two) - rank(one) || two.version - one.version)
    .map((each) => [
      version(each.id),
      each.aliases.map((alias) => tag(alias)),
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
    <//>
  `;
}

export function ModelsPage() {
  const [search, matches] = useSearch("Find a model");
  const list = (versions) => {
    if (!versions.length) {
      return html`
        <${Card}
          title="No models yet"
          about="Train one with “honam train FILE --target COLUMN --name NAME”, or try “honam demo”."
        />
      `;
    }
    const families = [...Map.groupBy(versions, (each) => each.name)];
    const shown = families.filter(([name]) => matches(name));
    return html`
      ${(families.length > 3 || shown.length < families.length) && html`<div class="row">${search}</div>`}
      ${shown.map(([name, own]) => html`<${Family} key=${name} name=${name} versions=${own} />`)}
      ${!shown.length && muted("No model has that in its name.")}
    `;
  };
  return html`
    <h1>Models</h1>
    <${Loaded} request=${useList("models")}>${list}<//>
  `;
}
