// A span of days in the address, as `from` and `to`. Both are included, and both are in UTC.

import { useView } from "./address.js";
import { Fault } from "./api.js";
import { attempt, Field, faultIn } from "./forms.js";
import { html, useLayoutEffect, useRef, useState } from "./preact.js";

const DAY_MS = 86_400_000;
const IMPOSSIBLE = "This is not a whole, real date. Correct it, or clear it.";

function startOf(day, field, daysLater = 0) {
  if (!day) return null;
  const start = Date.parse(`${day}T00:00:00Z`);
  if (Number.isNaN(start)) throw new Fault("Choose a date.", { field });
  return new Date(start + daysLater * DAY_MS).toISOString();
}

/** `onChange` gets the date, and whether what is typed is none, as 30 February or half a date is. */
function DateField({ value, onChange, ...words }) {
  const input = useRef();
  // Writing to the field wipes a date that is half typed, so that is done only when the value comes from elsewhere.
  useLayoutEffect(() => {
    if (input.current.value === value) return;
    input.current.value = value;
    onChange(value, false);
  }, [value]);
  // A browser gives what is no date as empty, and may fire no `input` for it.
  const read = ({ target }) => onChange(target.value, target.validity.badInput);
  const control = (state) =>
    html`<input type="date" max="9998-12-31" ...${state} ref=${input} onInput=${read} onKeyUp=${read} onBlur=${read} />`;
  return html`<${Field} ...${words}>${control}<//>`;
}

/** The fields, and their `since` and `until`, which is undefined while they are wrong. A change also sets `reset`. */
export function useDates(reset = {}) {
  const view = useView();
  const [impossible, setImpossible] = useState({});
  const span = attempt(() => {
    if (impossible.from || impossible.to) throw new Fault(IMPOSSIBLE);
    const [since, until] = [startOf(view.get("from"), "from"), startOf(view.get("to"), "to", 1)];
    if (since && until && since >= until) throw new Fault("This is before the first day.", { field: "to" });
    return { since, until };
  });
  const change = (name) => (day, isImpossible) => {
    setImpossible((last) => ({ ...last, [name]: isImpossible }));
    if (day !== view.get(name)) view.type({ ...reset, [name]: day });
  };
  const field = (name, label) => html`
    <${DateField}
      label=${label}
      value=${view.get(name)}
      error=${impossible[name] ? IMPOSSIBLE : faultIn(span, name)}
      onChange=${change(name)}
    />
  `;
  return [[field("from", "First day (UTC)"), field("to", "Last day (UTC)")], span.data];
}

export const daysAgo = (days, now = Date.now()) => new Date(now - days * DAY_MS).toISOString().slice(0, 10);
