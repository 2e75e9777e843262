import { SelectField, TextField } from "../lib/forms.js";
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
