import { MainEffect } from "../charts/shapes.js";
import { useView, versionLink } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, muted, Table, tag, useSeen } from "../lib/elements.js";
import { number } from "../lib/format.js";
import { useSearch } from "../lib/forms.js";
import { html, useRef } from "../lib/preact.js";
import { Loaded, useGet } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { useSummary } from "./summary.js";

const ABOUT = "What each value adds to the score, most important first. Each chart has its own scale.";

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
        <a href=${view.href({ feature: name, search: null })}>${name}</a>${" "}
        ${term?.is_edited && tag("edited", true)}
      </h2>
      ${formula && muted(`Worked out as ${formula}`)}
      <p class="muted">
        ${term && `Importance ${number(term.importance)}`}
        ${
          canEdit &&
          html`
            ${" · "}
            <a href=${versionLink(version.id, "edit", { feature: name, class: label })}>Edit</a>
          `
        }
      </p>
      <${FeatureChart} id=${version.id} name=${name} label=${label} />
    </section>
  `;
}

export function FeaturesPage({ version }) {
  const view = useView();
  const [request, classChooser] = useSummary(version);
  const [search, matches] = useSearch("Find a feature");
  const chosen = view.get("feature");
  const draw = ({ terms, unused, explained_class: label }) => {
    const mainEffects = new Map(
      terms.filter((term) => term.features.length === 1).map((term) => [term.features[0], term]),
    );
    const feature = (name) => html`
      <${Feature} key=${name} version=${version} name=${name} term=${mainEffects.get(name)} label=${label} />
    `;
    if (chosen) return feature(chosen);
    const [shown, idle] = [[...mainEffects.keys()].filter(matches), unused.filter(matches)];
    return html`
      ${muted(shown.length + idle.length ? ABOUT : "No feature has that in its name.")}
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
      ${chosen ? html`<a href=${view.href({ feature: null })}>All features</a>` : search}${classChooser}
    </div>
    <${Loaded} request=${request}>${draw}<//>
  `;
}
