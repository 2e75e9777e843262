// Fields and forms. Each field has a label, and a fault is marked on its own field with the message beside it.
// Every control listens for `input`: a form is drawn again on that, which would undo a value that waited for `change`.

import { useView } from "./address.js";
import { Fault } from "./api.js";
import { breakable } from "./elements.js";
import { exact } from "./format.js";
import { html, useEffect, useId, useRef, useState } from "./preact.js";
import { Failure } from "./requests.js";

export const COMMA_ADVICE = "A comma can mean decimals or thousands. Write it like 9500.50.";

/** The message of a request's error, if it is about one of these fields. */
export const faultIn = ({ error }, ...fields) => (error && fields.includes(error.field) ? error.message : undefined);

/** A `caution` is about a value that is taken all the same. */
export function Field({ label, hint, error, caution, children: control }) {
  const id = useId();
  const state = { id, "aria-invalid": error ? true : undefined, "aria-describedby": `${id}-about` };
  return html`
    <div class="field">
      <label for=${id}>${breakable(label)}</label>
      ${control(state)}
      <div id="${id}-about">
        ${error && html`<p class="fault" role="alert">${error}</p>`}
        ${caution && html`<p class="caution">${caution}</p>`}
        ${hint && html`<small>${hint}</small>`}
      </div>
    </div>
  `;
}

export function TextField({ label, hint, error, caution, onChange, ...attributes }) {
  const onInput = (event) => onChange(event.target.value);
  const control = (state) => html`<input autocomplete="off" ...${state} ...${attributes} onInput=${onInput} />`;
  return html`<${Field} label=${label} hint=${hint} error=${error} caution=${caution}>${control}<//>`;
}

/** `onChange` gets the file, or undefined. */
export function FileField({ label, hint, error, onChange }) {
  // Emptied first, or choosing the same file after correcting it would not count as a change.
  const onClick = (event) => {
    event.target.value = "";
    onChange(undefined);
  };
  const onInput = (event) => onChange(event.target.files[0]);
  const control = (state) => html`<input type="file" ...${state} onClick=${onClick} onInput=${onInput} />`;
  return html`<${Field} label=${label} hint=${hint} error=${error}>${control}<//>`;
}

/** An option is a text, or a pair of a value and its text. A value that is not among them is shown as it is. */
export function SelectField({ label, hint, error, caution, options, value, onChange }) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]).map(String));
  if (!pairs.some(([own]) => own === String(value))) pairs.unshift([String(value), String(value)]);
  const control = (state) => html`
    <select ...${state} value=${String(value)} onInput=${(event) => onChange(event.target.value)}>
      ${pairs.map(([own, text]) => html`<option key=${own} value=${own}>${text}</option>`)}
    </select>
  `;
  return html`<${Field} label=${label} hint=${hint} error=${error} caution=${caution}>${control}<//>`;
}

/** A choice that the address holds under `name`. Give a `value` if it has a default. */
export function ViewSelect({ name, ...field }) {
  const view = useView();
  const onChange = (value) => view.set({ [name]: value });
  return html`<${SelectField} value=${view.get(name)} onChange=${onChange} ...${field} />`;
}

/** Text that the address holds under `name`. */
export function ViewText({ name, ...field }) {
  const view = useView();
  return html`<${TextField} value=${view.get(name)} onChange=${(text) => view.type({ [name]: text })} ...${field} />`;
}

/** Why a person starts `action`, for the history. */
export const reasonField = (label, action, reason, onChange) =>
  html`<${TextField} label=${label} value=${reason} onChange=${onChange} error=${faultIn(action, "reason")} />`;

export function CheckField({ label, hint, error, checked, onChange }) {
  return html`
    <div>
      <label class="check">
        <input
          type="checkbox"
          checked=${checked}
          aria-invalid=${error ? true : undefined}
          onInput=${(event) => onChange(event.target.checked)}
        />
        <span>${breakable(label)}${hint && html` <small>${hint}</small>`}</span>
      </label>
      ${error && html`<p class="fault" role="alert">${error}</p>`}
    </div>
  `;
}

/** A box that must be ticked before an action: a function that draws it, and one that throws while it is not. */
export function useConsent(label = "I mean to do this") {
  const [isGiven, setGiven] = useState(false);
  const box = (action) =>
    html`<${CheckField} label=${label} checked=${isGiven} onChange=${setGiven} error=${faultIn(action, "consent")} />`;
  const require = () => {
    if (!isGiven) throw new Fault("Tick this to go on.", { field: "consent" });
  };
  return [box, require];
}

/** A style that makes a grid's columns wide enough for these labels. */
export const fitting = (labels) => ({ "--label-length": Math.max(0, ...labels.map((label) => label.length)) });

/** Boxes for a list of choices, each of which is a `value`, a `label` and any `hint`. */
export function CheckList({ label, choices, chosen, onChange }) {
  const box = ({ value, ...words }) => {
    const toggle = (isOn) => onChange(isOn ? [...chosen, value] : chosen.filter((other) => other !== value));
    return html`<${CheckField} key=${value} ...${words} checked=${chosen.includes(value)} onChange=${toggle} />`;
  };
  const width = fitting(choices.map((choice) => choice.label));
  return html`<fieldset class="choices" style=${width} aria-label=${label}>${choices.map(box)}</fieldset>`;
}

/** Runs an action from `useAction`. An error that no field shows stands below the button. */
export function Form({ action, submit, isQuiet, children }) {
  const form = useRef();
  useEffect(() => {
    if (action.error) form.current.querySelector("[aria-invalid]")?.focus();
  }, [action.error]);
  const onSubmit = (event) => {
    event.preventDefault();
    action.run();
  };
  return html`
    <form
      class="stack"
      novalidate
      ref=${form}
      onSubmit=${onSubmit}
      onInput=${action.reset}
      aria-busy=${action.isLoading}
    >
      ${children}
      <div class="row">
        <button class=${isQuiet ? "quiet" : undefined} aria-disabled=${action.isLoading}>${submit}</button>
        ${action.isLoading && html`<span class="muted" role="status">Working…</span>`}
      </div>
      ${action.error && html`<div class="unclaimed"><${Failure} request=${action} /></div>`}
    </form>
  `;
}

/** A search box whose text is in the address, and a test of whether a name holds all its words, in any order. */
export function useSearch(label) {
  const view = useView();
  const words = view
    .get("search")
    .toLowerCase()
    .split(/[\s×:,*]+/)
    .filter((word, _, all) => word !== "x" || all.length < 3);
  const box = html`<${ViewText} name="search" label=${label} type="search" />`;
  return [box, (name) => words.every((word) => name.toLowerCase().includes(word))];
}

/** A comma is refused, since 9,500 and 9,5 mean different things in different countries. */
export function readNumber(text, field) {
  const plain = text.trim().replace(/^−/, "-");
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) && Number.isFinite(Number(plain))) return Number(plain);
  throw new Fault(plain.includes(",") ? COMMA_ADVICE : "Write a number.", { field });
}

export function readWhole(text, field, low, high) {
  const value = readNumber(text, field);
  if (Number.isInteger(value) && value >= low && value <= high) return value;
  throw new Fault(`Write a whole number from ${low} to ${high}.`, { field });
}

/** A percentage as a share. */
export function readRate(text, field) {
  const rate = readNumber(text.replace(/%\s*$/, ""), field);
  if (rate > 0 && rate <= 1 && !text.includes("%")) {
    throw new Fault(`That could mean ${exact(rate)}% or ${exact(rate * 100)}%. Write it with a % sign.`, { field });
  }
  if (rate <= 0 || rate >= 100) throw new Fault("Give a percentage between 0 and 100.", { field });
  return rate / 100;
}

/** What a reader such as `readNumber` gives, as `data` or as an `error`, like a request. */
export function attempt(read) {
  try {
    return { data: read() };
  } catch (error) {
    if (error instanceof Fault) return { error };
    throw error;
  }
}
