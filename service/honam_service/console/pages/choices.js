// Fields that several pages share: a choice of model, and what a report needs to know that the model may not say.

import { useView, versionLink } from "../lib/address.js";
import { anchor, Card } from "../lib/elements.js";
import { SelectField, TextField, ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { useList } from "../lib/requests.js";
import { may } from "../lib/session.js";

/** A choice of the names and versions. A key that may not list them gets a box to type in. */
export function ModelField({ blank, withNames, only, ...field }) {
  const request = useList(may("read") && "models", { name: only });
  if (!may("read") || request.error) return html`<${TextField} hint="Optional, as in credit@2" ...${field} />`;
  const options = [...Map.groupBy(request.data ?? [], (version) => version.name)].flatMap(([name, versions]) => [
    ...(withNames ? [[name, `${name}, every version`]] : []),
    ...versions.toReversed().map((version) => version.id),
  ]);
  return html`<${SelectField} options=${[["", blank], ...options]} ...${field} />`;
}

/** The favourable outcome, or "" until it is known, and a field that asks for it if the model names none. */
export function useFavourable({ target }) {
  const view = useView();
  if (target.favourable != null) return [String(target.favourable), null];
  const options = [["", "Choose one"], ...(target.classes.length ? target.classes : ["high", "low"])];
  const field = html`
    <${ViewSelect}
      name="favourable"
      label="Outcome that is favourable"
      hint="This model names none, so it is for this report only."
      options=${options}
    />
  `;
  return [view.get("favourable"), field];
}

/** The columns that the address chooses to compare groups by, or undefined for those that training named. */
export function useProtected() {
  const column = useView().get("groups");
  return column ? [column] : undefined;
}

/** A masked feature is offered too, since the held-out rows still hold it. */
export function GroupsField({ version }) {
  const named = version.protected.join(", ");
  const features = [...version.schema.features.map((feature) => feature.name), ...version.masked];
  const options = [["", named || "Choose a feature"], ...features.filter((name) => name !== named)];
  return html`<${ViewSelect} name="groups" label="Compare groups by" options=${options} />`;
}

export const NoRows = ({ version }) => html`
  <${Card} title="Nothing to measure on" about="This version was stored without held-out rows.">
    ${anchor(versionLink(version.id, "own-file"), "Measure it on your own file")}
  <//>
`;
