import { Card, lines, longFacts, muted, Table, tag, within } from "../lib/elements.js";
import {
  count,
  multiplier,
  multiplies,
  number,
  percent,
  riseEffect,
  scoreMeaning,
  signed,
  termName,
} from "../lib/format.js";
import { useSearch } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded } from "../lib/requests.js";
import { IMPORTANCE, termLink, useSummary } from "./summary.js";

function howToRead(version, summary) {
  const { explained_class: label, loss_name: loss } = summary;
  const classes = label == null ? "" : ", over all the classes";
  return longFacts([
    ["Score", `${scoreMeaning(version.target, label)} An effect above zero ${riseEffect(version, label)}.`],
    ["Baseline", "The score before any term is added."],
    ["Size", summary.size == null ? null : `${count(summary.size)} numbers, in the tables beside each term's chart.`],
    ["Importance", IMPORTANCE],
    [
      "Loss saved",
      loss
        ? `How much lower the error on held-out rows (${loss}) is with the term than with it alone removed${classes}.`
        : "It is measured for a compact model that has held-out rows.",
    ],
    [
      "Effects",
      "Below each is its 95% interval, where the true effect likely lies. Interactions and edited terms have none.",
    ],
    ["Constraints", summary.constraints.length ? lines(summary.constraints) : "None."],
    ["With no term", summary.unused.join(", ") || null],
  ]);
}

export function TermsPage({ version, label }) {
  const [search, matches] = useSearch("Find a term");
  const effect = (one) =>
    one &&
    html`
      ${within(signed, one.contribution, one.interval)}
      ${multiplies(version.target) && html`<div>${multiplier(one.contribution)}</div>`}
      <div class="muted wraps">at ${one.at.join(", ")}</div>
    `;
  const draw = (summary) => {
    const rows = summary.terms
      .filter((term) => matches(termName(term.features)))
      .map((term) => [
        html`${termLink(version.id, term.features)} ${term.is_edited && tag("edited", true)}`,
        number(term.importance),
        percent(term.gain, 2),
        effect(term.lowest),
        effect(term.highest),
      ]);
    const { offset } = version.schema;
    const added = offset ? `, plus ${offset.is_exposure ? "the logarithm of " : ""}${offset.name}` : "";
    const rest = summary.has_every_term ? "and nothing else" : "and weaker interactions that are not listed";
    return html`
      <${Card} title=${summary.description}>
        <p>The score is a baseline of <strong>${number(summary.baseline)}</strong>${added}, plus these terms, ${rest}.</p>
        <${Table}
          label="Terms"
          headers=${["Term", "#Importance", "#Loss saved", "#Lowest effect", "#Highest effect"]}
          rows=${rows}
        />
        ${!rows.length && muted("No term has that in its name.")}
      <//>
      <${Card} title="How to read it">${howToRead(version, summary)}<//>
    `;
  };
  return html`
    <div class="row">${search}</div>
    <${Loaded} request=${useSummary(version, label)}>${draw}<//>
  `;
}
