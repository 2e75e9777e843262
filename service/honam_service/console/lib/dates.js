// A span of days in the address, as `from` and `to`. Both are included, and both are in UTC.

import { useView } from "./address.js";
import { Fault } from "./api.js";
import { attempt, faultIn, TextField } from "./forms.js";
import { html, useState } from "./preact.js";

const DAY_MS = 86_400_000;

function startOf(day, field, daysLater = 0) {
  if (!day) return null;
  const start = Date.parse(`${day}T00:00:00Z`);
  if (Number.isNaN(start)) throw new Fault("Choose a date.", { field });
  return new Date(start + daysLater * DAY_MS).toISOString();
}

/** The fields, and their `since` and `until`, which is undefined while they are wrong. A change also sets `reset`. */
export function useDates(reset = {}) {
  const view = useView();
  const [impossible, setImpossible] = useState({});
  const span = attempt(() => {
    const unread = ["from", "to"].find((name) => impossible[name]);
    if (unread) throw new Fault("This is not a whole, real date. Correct it, or clear it.", { field: unread });
    const [since, until] = [startOf(view.get("from"), "from"), startOf(view.get("to"), "to", 1)];
    if (since && until && since >= until) throw new Fault("This is before the first day.", { field: "to" });
    return { since, until };
  });
  // A browser gives a date such as 30 February as empty, and may fire no `input` for it.
  const check =
    (name) =>
    ({ target }) =>
      setImpossible((last) => ({ ...last, [name]: target.validity.badInput }));
  const field = (name, label) => html`
    <${TextField}
      type="date"
      max="9998-12-31"
      label=${label}
      value=${view.get(name)}
      error=${faultIn(span, name)}
      onKeyUp=${check(name)}
      onBlur=${check(name)}
      onInputCapture=${check(name)}
      onChange=${(day) => view.type({ ...reset, [name]: day })}
    />
  `;
  return [[field("from", "First day (UTC)"), field("to", "Last day (UTC)")], span.data];
}

export const daysAgo = (days, now = Date.now()) => new Date(now - days * DAY_MS).toISOString().slice(0, 10);
