// What every change shares: a preview that follows its controls, and then publishing exactly what was previewed.

import { go, thenIfStillHere, useView, versionLink } from "../lib/address.js";
import { route, send } from "../lib/api.js";
import { anchor, Card, listed, note, version as versionAnchor, warning } from "../lib/elements.js";
import { Form, reasonField } from "../lib/forms.js";
import { html, useState } from "../lib/preact.js";
import { Loaded, useAction, usePost } from "../lib/requests.js";
import { may } from "../lib/session.js";
import { useProtected } from "./choices.js";
import { Comparison } from "./compare.js";
import { ruleFor } from "./fairness.js";

const PAUSE_MS = 400;

/** A dry run of `change` on one of the version's routes. It is idle while there is no change. `label` is a class. */
export const usePreview = (version, path, change, label) =>
  usePost(
    change && may("develop") && route`models/${version.id}/` + path,
    { ...change, dry_run: true, protected: useProtected(), class: label },
    { pause: PAUSE_MS, isSlow: true },
  );

/** Says so if a change would start from another version than production. Its preview says what that would undo. */
export function StartingPoint({ version, family }) {
  const production = family.find((each) => each.aliases.includes("production"));
  if (!production || production.id === version.id) return null;
  return note(html`This change starts from ${version.id}, and production is ${versionAnchor(production.id)}.`);
}

export function PublishedNote({ version: { id, aliases } }) {
  const words = { new: "is published", existing: "exists already, with this same change" }[useView().get("published")];
  return words && !aliases.length && note(`${id} ${words}. Nothing is served from it until it is promoted.`);
}

function Publish({ version, path, change, previewed, onPublished }) {
  const [reason, setReason] = useState("");
  const action = useAction(async () => {
    const published = send("POST", route`models/${version.id}/` + path, { body: { ...change, reason }, isSlow: true });
    await thenIfStillHere(published, ({ id, created }) => {
      onPublished?.();
      go(versionLink(id, "promote", { published: created ? "new" : "existing" }));
    });
  });
  const { existing, changes_nothing: changesNothing, warnings, descriptions, report } = previewed;
  const toExisting = existing && anchor(versionLink(existing, "promote"), existing);
  return html`
    <${Card} title="Publish as a new version" about="Nothing is served from it until it is promoted, which is the next step.">
      ${listed("What is published", descriptions)}
      ${(change.threshold ?? change.approval_rate) != null && html`<p>${report.rule}</p>`}
      ${changesNothing && warning(`This changes no score: each stays as it is in ${version.id}.`)}
      ${warnings.map(({ message }) => warning(message))}
      ${
        existing
          ? note(html`This same change is published already, as ${toExisting}.`)
          : html`<${Form} action=${action} submit="Publish">${reasonField("Reason to publish", action, reason, setReason)}<//>`
      }
    <//>
  `;
}

/** `details` is a function of the preview. A change that `keepsScores` has nothing to compare. */
export function Publishing({ preview, details, keepsScores, label, ...change }) {
  const comparison = ({ report }) =>
    keepsScores
      ? report.notes.map(note)
      : html`<${Comparison} report=${report} rule=${ruleFor(change.version, label)} />`;
  const draw = (previewed) => html`
    ${!previewed.changes_nothing && [details?.(previewed), comparison(previewed)]}
    <${Publish} ...${change} previewed=${previewed} />
  `;
  return html`<${Loaded} request=${preview}>${draw}<//>`;
}
