// One decision, as a what-if and an audit record both show it. A `model` has a `target` and a `rule`.

import { Waterfall } from "../charts/bars.js";
import { Card, figures, muted, note, Table, tag } from "../lib/elements.js";
import { byHorizon, cell, multiplies, number, percent, prediction, riseEffect, scoreMeaning } from "../lib/format.js";
import { html } from "../lib/preact.js";

const IN_SPITE = "The decision is favourable in spite of these, so they are not reasons for a refusal.";

export const REFERENCES = new Map([
  ["all", "The average case"],
  ["cutoff", "Cases that only just pass the threshold"],
]);

/** Null where the model has no favourable decision. */
export const isFavourable = (result, { favourable_decision: favourable }) =>
  favourable == null ? null : (result.reaches_threshold ?? result.prediction) === favourable;

/** A class's key is its JSON spelling, such as 1.0, which JavaScript would write as 1. */
const chanceOf = (result, label) =>
  Object.entries(result.probabilities).find(([key]) => key === String(label) || Number(key) === label)[1];

/** The chance that decides: for a binary model, the one that its threshold is on. */
export function decidingChance(result, { target, rule }) {
  if (!result.probabilities) return [];
  const label = target.threshold == null ? result.prediction : rule.scored_class;
  const chance = chanceOf(result, label);
  const isNearThreshold = target.threshold != null && percent(chance) === percent(target.threshold);
  const name = target.horizons ? `Risk ${byHorizon(target)}` : `Chance of ${label}`;
  return [name, percent(chance, isNearThreshold ? 4 : 1)];
}

function intervalText({ interval, probabilities, explained_class: label }, target) {
  const limits = interval.map((limit) => (probabilities ? percent(limit) : number(limit))).join(" to ");
  const chance = target.horizons ? `risk ${byHorizon(target)}` : `chance of ${label}`;
  return `The ${probabilities ? chance : "mean of cases like this"} likely lies from ${limits} (a 95% interval).`;
}

/** What a result predicts, with the chance that decides. */
export function inBrief(result, model) {
  const [name, chance] = decidingChance(result, model);
  return `${prediction(result)}${name ? ` (${name[0].toLowerCase()}${name.slice(1)}: ${chance})` : ""}`;
}

export const decisionWord = (isGood) =>
  isGood != null && html`<span class=${isGood ? "good" : "bad"}>${isGood ? "Favourable" : "Unfavourable"}</span>`;

export function Verdict({ result, model, warnings }) {
  const isGood = isFavourable(result, model.rule);
  const assumed = warnings.filter(({ code }) => code !== "extra_column").map(({ feature }) => feature);
  const chance = decidingChance(result, model);
  // JavaScript would reorder the keys that are whole numbers, so the target gives the order.
  const otherRisks = (model.target.horizons ?? []).slice(1).map((horizon) => {
    const [, risk] = Object.entries(result.risks).find(([key]) => Number(key) === horizon);
    return [`Risk ${byHorizon(model.target, horizon)}`, percent(risk)];
  });
  const side =
    isGood == null && result.reaches_threshold != null && (result.reaches_threshold ? "Reached" : "Not reached");
  return html`
    <div role="status">
      ${figures([["Decision", decisionWord(isGood)], ["Prediction", prediction(result)], chance, ...otherRisks, ["Threshold", side]])}
      ${assumed.length > 0 && html`<p>${tag(`Rests on an assumption about ${assumed.join(", ")}`, true)}</p>`}
      ${muted(model.rule.text)} ${result.interval && muted(intervalText(result, model.target))}
    </div>
  `;
}

function Reasons({ result, rule, reference }) {
  const isGood = isFavourable(result, rule);
  const rows = result.reasons.map((reason) => [reason.text, reason.code, cell(reason.value), number(reason.shortfall)]);
  const shortfall = `The shortfall is how much each counts against this case, on the score's scale. Compared
    with: ${REFERENCES.get(reference).toLowerCase()}.`;
  const none =
    isGood === false
      ? "Nothing falls far enough short to be given as a reason. A person should review this decision."
      : "Nothing counts against this case.";
  return html`
    <${Card}
      title=${isGood === false ? "Reasons" : "What weighed against it"}
      about=${isGood && rows.length > 0 && IN_SPITE}
    >
      ${
        rows.length > 0 &&
        html`
          <${Table}
            label="Reasons"
            headers=${["Most adverse first", "Code", "Value", "#Shortfall"]}
            rows=${rows}
            isWide
          />
        `
      }
      ${muted(rows.length ? shortfall : none)}
    <//>
  `;
}

/** `values` maps each feature to what the case holds for it. */
export function Explanation({ result, model, warnings, reference, values }) {
  const { target, rule } = model;
  const label = result.explained_class;
  const about = `${scoreMeaning(target, label)} A term that adds to it ${riseEffect(model, label)}.`;
  return html`
    ${warnings.map(({ message }) => note(message.replace(/^Row \d+, /, "")))}
    ${result.reasons && html`<${Reasons} result=${result} rule=${rule} reference=${reference} />`}
    ${
      result.features &&
      html`
        <${Card} title="From baseline to score" about=${about}>
          <${Waterfall} result=${result} values=${values} multiply=${multiplies(target)} />
        <//>
      `
    }
    ${
      target.scale === "logit" &&
      html`
        <${Card} title="Chance of each class">
          ${figures(target.classes.map((each) => [String(each), percent(chanceOf(result, each))]))}
        <//>
      `
    }
  `;
}
