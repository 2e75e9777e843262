// What every change shares: a preview that follows its controls, and then publishing exactly what was previewed.

import { go, thenIfStillHere, versionLink } from "../lib/address.js";
import { route, send } from "../lib/api.js";
import { Card, note, version as versionAnchor } from "../lib/elements.js";
import { Form, reasonField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, useGet, usePost } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { Comparison } from "./compare.js";

const PAUSE_MS = 400;

/** A dry run of `change` on one of the version's routes. It is idle while there is no change. */
export const usePreview = (version, path, change) =>
  usePost(
    change && may("develop") && route`models/${version.id}/` + path,
    { ...change, dry_run: true },
    { pause: PAUSE_MS, isSlow: true },
  );

/** Says so if a change would start from a version that lacks what production has. */
export function StartingPoint({ version }) {
  const draw = ({ changed, name, previous_version: number, warnings }) =>
    changed &&
    number &&
    html`
      <div class=${warnings.length ? "warning" : "note"}>
        <p>This change starts from ${version.id}, and production is ${versionAnchor(`${name}@${number}`)}.</p>
        ${warnings.map(({ message }) => html`<p>${message}</p>`)}
      </div>
    `;
  return html`<${Loaded} request=${useGet(route`models/${version.id}/promotion-preview`)}>${draw}<//>`;
}

export function publishedNote({ id, aliases }, view) {
  const words = { new: "is published", existing: "exists already, with this same change" }[view.get("published")];
  return words && !aliases.length && note(`${id} ${words}. Nothing is served from it until it is promoted.`);
}

const toPromotion = (id, published) => versionLink(id, "promote", { published });

/** `describe` and `details` are functions of the preview. `next` gives the address to go on to. */
export function Publishing({ version, path, change, preview, describe, details, next = toPromotion }) {
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    const published = send("POST", route`models/${version.id}/` + path, { body: { ...change, reason }, isSlow: true });
    await thenIfStillHere(published, (variant) => go(next(variant.id, variant.created ? "new" : "existing")));
  });
  const draw = (previewed) => html`
    ${details?.(previewed)}
    <${Comparison} report=${previewed.report} rule=${version.rule} />
    <${Card}
      title="Publish as a new version"
      about="Nothing is served from it until it is promoted, which is the next step."
    >
      <ul aria-label="What is published">
        ${describe(previewed).map((text) => html`<li>${text}</li>`)}
      </ul>
      <${Form} action=${action} submit="Publish">
        ${reasonField("Reason to publish", action, reason, setReason)}
      <//>
    <//>
  `;
  return html`<${Loaded} request=${preview}>${draw}<//>`;
}
