// What a customer's notice says: each reason's text, and what it calls the features, their values and the outcomes.

import { route } from "../lib/api.js";
import { Card, folded, muted, Needs, Table, warning } from "../lib/elements.js";
import { count } from "../lib/format.js";
import { attempt, faultIn, readWhole, TextField, useSearch } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, usePost } from "../lib/requests.js";
import { columnsOf, levelsOf } from "../lib/schema.js";
import { useDraft } from "../lib/session.js";
import { Publishing, StartingPoint, usePreview } from "./publish.js";

const [PAUSE_MS, MAX_REASONS, SEARCHED_FEATURES, SHOWN_CHANGES] = [400, 20, 6, 2];
const NOTICE = `It is for a made-up case, made to give the reasons that you worded last. It shows them if they can count against a person. Once this
  is published, earlier decisions' notices take from it any wording that they lacked.`;

const child = (tree, key) => (tree && Object.hasOwn(tree, key) ? tree[key] : undefined);

/** A copy with `text` at `path`. A blank text is left out, and so is a branch that it leaves empty. */
function withText(tree, [key, ...rest], text) {
  const own = rest.length ? withText(child(tree, key), rest, text) : text;
  const others = Object.entries(tree ?? {}).filter(([other, value]) => other !== key && value != null);
  return Object.fromEntries(Object.keys(own).length ? [...others, [key, own]] : others);
}

/**
 * The whole rewording, so that a text which is cleared goes. `typed` has each text under its path as JSON.
 * A version of the first file format does not list its wordings, so there the texts are only added.
 */
function rewording(stored, typed) {
  let all = stored ?? {};
  for (const [path, text] of typed) all = withText(all, JSON.parse(path), text.trim());
  return {
    ...all,
    value_reasons: Object.values(all.value_reasons ?? {}).filter((each) => each.text),
    max_reasons: all.max_reasons && readWhole(String(all.max_reasons), "max_reasons", 1, MAX_REASONS),
    from_scratch: stored != null,
  };
}

/** `field` draws the box for a path. */
function FeatureWords({ column, canBeReason, isProtected, field }) {
  const { name } = column;
  const valueField = ([value, text]) =>
    field(["labels", "values", name, value === "" ? "missing" : String(value)], `Label for ${name}: ${text}`);
  const values = levelsOf(column).map(valueField);
  const hint = isProtected ? "It is protected, so a notice that gives this reason is always withheld." : undefined;
  return html`
    <div class="stack words">
      <h3>${name}</h3>
      ${canBeReason && field(["wordings", name, "text"], `Reason for ${name}`, hint)}
      <div class="row">
        ${field(["labels", "features", name], `Label for ${name}`, column.has_gaps && "Also for the reason that it was not provided")}
        ${canBeReason && field(["wordings", name, "code"], `Reason code for ${name}`)}
      </div>
      ${values.length > 0 && folded(`Label the values of ${name}`, html`<div class="row">${values}</div>`)}
    </div>
  `;
}

function valuesOf({ features, level, from, to, before }) {
  const ends = Object.entries({ at: level, from, to, before }).filter(([, end]) => end != null);
  return `${features?.join(", ") ?? "any feature"} ${ends.flat().join(" ")}`;
}

/** For the path of a reason's text, a feature that gives that reason, with the value that does if it is for one. */
function subjectOf([kind, key], stored, columns) {
  if (kind === "wordings") return [key, null];
  if (kind !== "value_reasons") return null;
  const { features, level, from, to, before } = stored.value_reasons[key];
  const fits = (column) =>
    level == null
      ? column.kind === "numeric"
      : levelsOf(column).some(([own]) => String(own === "" ? "missing" : own) === String(level));
  const names = features ?? columns.filter(fits).map((column) => column.name);
  const value = level === "missing" ? "" : (level ?? from ?? to ?? before - 1);
  return names.length > 0 && [names[0], value];
}

function Notice({ id, change, about }) {
  const request = usePost(
    change && route`models/${id}/reword/notice`,
    { change, about },
    { pause: PAUSE_MS, isSlow: true },
  );
  const draw = ({ page }) =>
    html`<iframe class="preview" title="Example notice" sandbox="allow-same-origin" srcdoc=${page} />`;
  const isWithheld = ["no_reason", "protected_reason"].includes(request.error?.code);
  const notice = isWithheld ? warning(request.error.message) : html`<${Loaded} request=${request}>${draw}<//>`;
  return html`<${Card} title="The notice" about=${NOTICE}>${notice}<//>`;
}

function reasonCounts({ reason_counts: counts }) {
  const rows = counts.map(({ text, code, before, after }) => [text, code, count(before), count(after)]);
  const table = html`<${Table} label="Reasons given" headers=${["Reason", "Code", "#Before", "#After"]} rows=${rows} first=${12} />`;
  return (
    rows.length > 0 && html`<${Card} title="How often each reason is given" about="On the held-out rows.">${table}<//>`
  );
}

function Wording({ version }) {
  const { id, schema, target, reason_settings: stored } = version;
  const [search, matches] = useSearch("Find a feature");
  const [typed, keepTyped] = useDraft(`wording ${id}`);
  const storedAt = (path) => String(path.reduce(child, stored) ?? "");
  const changed = [...typed].filter(([path, text]) => text.trim() !== storedAt(JSON.parse(path)));
  const read = attempt(() => rewording(stored, changed));
  const change = changed.length > 0 && read.data;
  const preview = usePreview(version, "reword", change);
  const field = (path, label, hint) => {
    const key = JSON.stringify(path);
    const onChange = (text) => keepTyped([...[...typed].filter(([other]) => other !== key), [key, text]]);
    const value = typed.get(key) ?? storedAt(path);
    return html`<${TextField} key=${key} label=${label} hint=${hint} value=${value} onChange=${onChange} error=${faultIn(read, path[0])} />`;
  };
  const givesReasons = target.favourable != null;
  const columns = columnsOf(schema).filter((column) => !column.optional);
  const words = (column) => html`
    <${FeatureWords}
      key=${column.name}
      column=${column}
      canBeReason=${givesReasons && schema.features.includes(column)}
      isProtected=${version.protected.includes(column.name)}
      field=${field}
    />
  `;
  const outcomes = target.classes.length || target.threshold == null ? target.classes : ["high", "low"];
  const valueReasons = (stored?.value_reasons ?? []).map((each, place) =>
    field(["value_reasons", String(place), "text"], `Reason for ${valuesOf(each)}`),
  );
  const about = changed.map(([path]) => subjectOf(JSON.parse(path), stored, columns)).filter(Boolean);
  return html`
    <div class="columns">
      <div class="stack">
        <${Card} title="Outcomes">
          <div class="row">
            ${outcomes.map((each) => field(["labels", "outcomes", String(each)], `Label for the outcome ${each}`))}
            ${field(["labels", "target"], "Label for what is predicted")}
            ${givesReasons && field(["max_reasons"], "Most reasons on a notice")}
          </div>
        <//>
        <${Card}
          title="Features"
          about="A reason is the sentence that a person is given when a feature counts against them. Features that share
            a code are one reason. A label is what the notice calls an input or its value."
        >
          ${(columns.length > SEARCHED_FEATURES || !matches("")) && search}
          ${!givesReasons && muted("This model names no favourable outcome, so it gives no reasons.")}
          ${columns.filter(({ name }) => matches(name)).map(words)}
        <//>
        ${valueReasons.length > 0 && html`<${Card} title="Reasons for single values"><div class="stack">${valueReasons}</div><//>`}
        ${changed.length > 0 && html`<p><button class="link" onClick=${() => keepTyped([])}>Discard what I typed</button></p>`}
      </div>
      <div class="follows"><${Notice} id=${id} change=${read.data} about=${Object.fromEntries(about.slice(-SHOWN_CHANGES))} /></div>
    </div>
    <${Publishing}
      version=${version}
      path="reword"
      change=${change}
      preview=${preview}
      keepsScores
      details=${reasonCounts}
      onPublished=${() => keepTyped([])}
    />
  `;
}

export const WordingPage = ({ version, family }) => html`
  <${StartingPoint} version=${version} family=${family} />
  <${Needs} scope="develop"><${Wording} version=${version} /><//>
`;
