// What a report needs to know and the model may not say, so that the reader does.

import { useView } from "../lib/address.js";
import { SelectField } from "../lib/forms.js";
import { html } from "../lib/preact.js";

/** The favourable outcome, or "" until it is known, and a field that asks for it if the model names none. */
export function useFavourable({ target }) {
  const view = useView();
  if (target.favourable != null) return [String(target.favourable), null];
  const options = [["", "Choose one"], ...(target.classes.length ? target.classes : ["high", "low"])];
  const field = html`
    <${SelectField}
      label="Outcome that counts as an approval"
      hint="This model names none, so it is for this report only."
      options=${options}
      value=${view.get("favourable")}
      onChange=${(favourable) => view.set({ favourable })}
    />
  `;
  return [view.get("favourable"), field];
}

/** A column to compare groups by, or "" for those named in training, and its field. */
export function useProtected(version) {
  const view = useView();
  const named = version.protected.join(", ");
  const features = version.schema.features.map((feature) => feature.name).filter((name) => name !== named);
  const field = html`
    <${SelectField}
      label="Compare groups by"
      options=${[["", named || "Choose a feature"], ...features]}
      value=${view.get("groups")}
      onChange=${(groups) => view.set({ groups })}
    />
  `;
  return [view.get("groups"), field];
}
