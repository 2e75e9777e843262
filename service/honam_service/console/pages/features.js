import { MainEffect } from "../charts/shapes.js";
import { useView, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { breakable, Card, muted, Table, tag, useSeen } from "../lib/elements.js";
import { number, riseEffect, signed } from "../lib/format.js";
import { useSearch } from "../lib/forms.js";
import { html, useRef } from "../lib/preact.js";
import { Loaded, useGet, useReport } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { useSummary } from "./summary.js";

const ABOUT =
  "The most important is first: the one that moves the score furthest, on average. Each chart has its own scale.";

export function FeatureChart({ id, name, label }) {
  const place = useRef();
  const request = useGet(useSeen(place) && route`models/${id}/chart`, { features: name, class: label });
  return html`
    <div ref=${place}>
      <${Loaded} request=${request}>
        ${(chart) => html`<${MainEffect} chart=${chart} />`}
      <//>
    </div>
  `;
}

function Feature({ version, name, term, label }) {
  const view = useView();
  const formula = version.schema.features.find((each) => each.name === name)?.formula;
  const canEdit = version.kind === "compact" && may("develop") && term;
  return html`
    <section class="card shape">
      <h2>
        <a href=${view.href({ feature: name, search: null })}>${breakable(name)}</a>${" "}
        ${term?.is_edited && tag("edited", true)}
      </h2>
      ${formula && muted(`Worked out as ${formula}`)}
      <p class="muted">
        ${term && `Importance ${number(term.importance)}`}
        ${
          canEdit &&
          html`
            ${" · "}
            <a href=${versionLink(version.id, "edit", { feature: name })} aria-label="Edit ${name}">Edit</a>
          `
        }
      </p>
      <${FeatureChart} id=${version.id} name=${name} label=${label} />
    </section>
  `;
}

export const maskedCard = (version, name) =>
  html`<${Card} title="${name} is masked" about="${version.id} does without it, so it has no effect on the score." />`;

function CodeTotals({ version, label }) {
  const hasCodes = version.schema.features.filter((feature) => feature.special_codes).length > 1;
  const about = `A code often stands in many features at once, as for someone with no record. This is what it then adds to
    the score in all. A total above zero ${riseEffect(version, label)}.`;
  const draw = (totals) => {
    const rows = totals.map(({ code, features, effect }) => [`code ${code}`, features.length, signed(effect)]);
    const table = html`<${Table} label="Special codes" headers=${["Code", "#Features", "#Total effect"]} rows=${rows} />`;
    return rows.length > 0 && html`<${Card} title="Special codes" about=${about}>${table}<//>`;
  };
  const request = useReport(hasCodes && route`models/${version.id}/code-totals`, { class: label });
  return html`<${Loaded} request=${request}>${draw}<//>`;
}

export function FeaturesPage({ version, label }) {
  const view = useView();
  const request = useSummary(version, label);
  const [search, matches] = useSearch("Find a feature");
  const chosen = view.get("feature");
  const draw = ({ terms, unused }) => {
    const mainEffects = new Map(
      terms.filter((term) => term.features.length === 1).map((term) => [term.features[0], term]),
    );
    const feature = (name) => html`
      <${Feature} key=${name} version=${version} name=${name} term=${mainEffects.get(name)} label=${label} />
    `;
    if (chosen) return version.masked.includes(chosen) ? maskedCard(version, chosen) : feature(chosen);
    const [shown, idle] = [[...mainEffects.keys()].filter(matches), unused.filter(matches)];
    return html`
      ${muted(shown.length + idle.length ? ABOUT : "No feature has that in its name.")}
      <${CodeTotals} version=${version} label=${label} />
      <div class="columns">${shown.map(feature)}</div>
      ${
        idle.length > 0 &&
        html`
          <${Card}
            title="Features with no term"
            about="These were not selected in training. They have no effect on the score, and a request may leave them
              out."
          >
            <${Table}
              label="Features with no term"
              headers=${["Feature"]}
              rows=${idle.map((name) => [name])}
              first=${15}
            />
          <//>
        `
      }
    `;
  };
  return html`
    <div class="row">
      ${chosen ? html`<a href=${view.href({ feature: null })}>All features</a>` : search}
    </div>
    <${Loaded} request=${request}>${draw}<//>
  `;
}
