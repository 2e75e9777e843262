import { Card, lines, longFacts, muted, Table, tag, within } from "../lib/elements.js";
import { count, number, percent, scaleName, signed, termName } from "../lib/format.js";
import { useSearch } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded } from "../lib/requests.js";
import { termLink, useSummary } from "./summary.js";

const effect = (one) =>
  one &&
  html`
    ${within(signed, one.contribution, one.interval)}
    <div class="muted wraps">at ${one.at.join(", ")}</div>
  `;

export function TermsPage({ version }) {
  const [request, classChooser] = useSummary(version);
  const [search, matches] = useSearch("Find a term");
  const draw = (summary) => {
    const { explained_class: label, loss_name: loss } = summary;
    const rows = summary.terms
      .filter((term) => matches(termName(term.features)))
      .map((term) => [
        html`${termLink(version.id, term.features, label)} ${term.is_edited && tag("edited", true)}`,
        number(term.importance),
        percent(term.gain, 2),
        effect(term.lowest),
        effect(term.highest),
      ]);
    const meanings = longFacts([
      ["Baseline", number(summary.baseline)],
      ["Size", summary.size == null ? null : `${count(summary.size)} numbers, in the tables beside each term's chart.`],
      ["Importance", `How far the term moves ${scaleName(version.target, label)}, on average.`],
      [
        "Buys",
        loss
          ? `How much lower the held-out ${loss} is with the term than with it alone
            removed${label == null ? "" : ", over all the classes"}.`
          : "It is measured for a compact model that has held-out rows.",
      ],
      ["Effects", "With 95% intervals. Interactions and edited terms have none."],
      ["Constraints", summary.constraints.length ? lines(summary.constraints) : "None in training."],
      ["With no term", summary.unused.join(", ") || null],
    ]);
    const scope = summary.has_every_term
      ? "The score is a baseline plus these terms, and nothing else."
      : "Only its strongest interactions are listed.";
    return html`
      <${Card} title=${summary.description} about=${scope}>
        <${Table}
          label="Terms"
          headers=${["Term", "#Importance", "#Buys", "#Lowest effect", "#Highest effect"]}
          rows=${rows}
        />
        ${!rows.length && muted("No term has that in its name.")}
      <//>
      <${Card} title="How to read it">${meanings}<//>
    `;
  };
  return html`
    <div class="row">${search}${classChooser}</div>
    <${Loaded} request=${request}>${draw}<//>
  `;
}
