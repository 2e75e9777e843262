import { PairMap } from "../charts/bars.js";
import { Surface } from "../charts/shapes.js";
import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, muted, Table } from "../lib/elements.js";
import { number, termName } from "../lib/format.js";
import { useSearch } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useGet, useReport } from "../lib/requests.js";
import { maskedCard } from "./features.js";
import { IMPORTANCE, termLink } from "./summary.js";

function Interaction({ version, features, label }) {
  const name = termName(features);
  const request = useGet(route`models/${version.id}/chart`, { features, class: label });
  return html`
    <${Card} title=${name} about="What they add together, beyond their smaller terms.">
      <${Loaded} request=${request}>
        ${(chart) => html`<${Surface} chart=${chart} name=${name} />`}
      <//>
    <//>
  `;
}

export function InteractionsPage({ version, label }) {
  const { id } = version;
  const view = useView();
  const [search, matches] = useSearch("Find an interaction");
  const draw = ({ interactions, ranking }) => {
    const masked = view.all("term").find((name) => version.masked.includes(name));
    if (masked) return maskedCard(version, masked);
    if (!interactions.length)
      return html`<${Card} title="No interactions" about="This model is a sum of single features' effects." />`;
    const chosen = view.all("term").length > 1 ? view.all("term") : interactions[0].features.slice(0, 4);
    const pairs = interactions.filter((term) => term.features.length === 2);
    const rows = interactions
      .filter((term) => matches(termName(term.features)))
      .map((term) => [termLink(id, term.features), number(term.importance)]);
    const shortlist = "This model has too many to rank, so these are the ones that were strongest in training.";
    return html`
      <${Interaction} version=${version} features=${chosen} label=${label} />
      <div class="columns" onClick=${({ target }) => target.closest("a") && scrollTo(0, 0)}>
        <${Card} title="Interactions" about="Importance: ${IMPORTANCE.toLowerCase()} ${ranking === "shortlist" ? shortlist : ""}">
          ${search}
          ${
            rows.length
              ? html`<${Table} label="Interactions" headers=${["Term", "#Importance"]} rows=${rows} first=${12} />`
              : muted("None has that in its name.")
          }
        <//>
        ${
          pairs.length > 1 &&
          html`
            <${Card} title="The strongest pairs" about="Darker is more important. Choose a cell to see its chart.">
              <${PairMap} pairs=${pairs} hrefOf=${(term) => view.href({ term, at: null })} />
            <//>
          `
        }
      </div>
    `;
  };
  return html`<${Loaded} request=${useReport(route`models/${id}/importances`, { class: label })}>${draw}<//>`;
}
