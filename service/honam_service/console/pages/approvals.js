// Reports on approvals need to know which outcome is one. If the model does not say, the reader does.

import { useView } from "../lib/address.js";
import { SelectField } from "../lib/forms.js";
import { html } from "../lib/preact.js";

/** The favourable outcome, or "" until it is known, and a field that asks for it if the model names none. */
export function useFavourable({ target }) {
  const view = useView();
  if (target.favourable != null) return [String(target.favourable), null];
  const options = [["", "Choose one"], ...(target.classes.length ? target.classes : ["high", "low"])];
  const field = html`
    <${SelectField} label="Outcome that counts as an approval" hint="This model names none, so it is for this report only."
      options=${options} value=${view.get("favourable")} onChange=${(favourable) => view.set({ favourable })} />`;
  return [view.get("favourable"), field];
}
