// Choosing a file, saying how it was saved, and showing what stops it from being read. Only the server reads it.

import { Fault, send } from "./api.js";
import { muted } from "./elements.js";
import { CheckField, FileField, Form, SelectField, TextField } from "./forms.js";
import { html, useEffect, useRef, useState } from "./preact.js";
import { Failure, Loaded, useAction, usePost } from "./requests.js";

const PAUSE_MS = 400;
const FORMATS = "CSV, Excel, Parquet, JSON, SAS, SPSS or Stata, and it may be zipped.";
const FOUND = { "": "As the file shows" };

/** The reader's options. One with `values` is a list to choose from. */
const SAVED = {
  encoding: {
    label: "Encoding",
    values: {
      "": "UTF-8",
      "utf-16": "Unicode text (UTF-16)",
      cp1252: "Windows, Western",
      cp1250: "Windows, Central European",
      cp1251: "Windows, Cyrillic",
      cp1253: "Windows, Greek",
      cp1254: "Windows, Turkish",
      mac_roman: "Macintosh, Western",
      gb18030: "Chinese, simplified",
      cp950: "Chinese, traditional",
      cp932: "Japanese",
      cp949: "Korean",
    },
  },
  separator: {
    label: "Separator",
    values: { ...FOUND, ",": "Comma", ";": "Semicolon", tab: "Tab", "|": "Vertical bar", whitespace: "Spaces" },
  },
  decimal: { label: "Decimal mark", values: { ...FOUND, ".": "Point", ",": "Comma" } },
  thousands: {
    label: "Thousands mark",
    values: { ...FOUND, ",": "Comma", ".": "Point", " ": "Space", "'": "Apostrophe" },
  },
  date_order: { label: "Date order", values: { ...FOUND, dmy: "Day first", mdy: "Month first" } },
  sheet: { label: "Sheet" },
  skip_rows: { label: "Lines above the header", isCount: true },
  header_rows: { label: "Lines in the header", isCount: true },
  skip_footer: { label: "Lines below the table", isCount: true },
  missing: { label: "Words for a missing value", hint: "With commas between them." },
  columns: { label: "Column names", hint: "If there is no header. With commas between them." },
  no_header: { label: "There is no header", isSwitch: true },
  skip_notes: { label: "Skip lines that hold only a note", isSwitch: true },
};

/** The server names an option by its flag, and a limit by its setting. Advice that no field here can follow is dropped. */
function worded(message) {
  const labelOf = (name) => SAVED[name.replaceAll("-", "_")]?.label;
  return message
    .replace(/ \(HONAM_\w+\)/g, "")
    .replace(/(?<=^| )--([a-z-]+)/g, (flag, name) => (labelOf(name) ? `“${labelOf(name)}”` : flag))
    .replace(/ [A-Z][^.']* --[a-z-]+[^.']*\./g, "");
}

function step([option, value]) {
  const { label, values, isSwitch } = SAVED[option];
  if (isSwitch) return `${value ? "tick" : "untick"} “${label}”`;
  return value ? `set “${label}” to ${values?.[value] ?? value}` : `clear “${label}”`;
}

function steps(changes) {
  const text = Object.entries(changes).map(step).join(" and ");
  return text[0].toUpperCase() + text.slice(1);
}

function formOf(file, reading, fields) {
  const stated = Object.fromEntries(Object.entries(reading).filter(([, value]) => value));
  const form = new FormData();
  form.append("request", JSON.stringify({ ...fields, file_name: file.name, reading: stated }));
  form.append("file", file);
  return form;
}

/** A file with how it was saved, and its columns, which `path` lists. */
export function useUpload(path) {
  const [{ file, name, times, reading }, setState] = useState({ times: 0, reading: {} });
  const summary = useRef();
  const question = JSON.stringify([path, times, reading]);
  const options = { askAgainWith: question, pause: PAUSE_MS, isSlow: true };
  const change = (changes) => setState((last) => ({ ...last, reading: { ...last.reading, ...changes } }));
  return {
    file,
    reading,
    question,
    summary,
    change,
    columns: usePost(file && `${path}/columns`, file && formOf(file, reading), options),
    // A file that was corrected and chosen again is still saved in the same way.
    choose: (chosen) =>
      setState({
        file: chosen,
        name: chosen?.name ?? name,
        times: times + 1,
        reading: chosen && chosen.name !== name ? {} : reading,
      }),
    apply(changes) {
      change(changes);
      summary.current.focus(); // the button that was pressed is about to go, and this shows what it did
    },
  };
}

/** An action whose `work` is given a way to send the file. Its `data` is only ever about the file that is chosen now. */
export function useSending({ file, reading, question }, work) {
  const sendFile = (path, fields) => send("POST", path, { body: formOf(file, reading, fields), isSlow: true });
  const action = useAction(async () => {
    // A browser refuses to send a file that was saved again, and would blame the network.
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => Promise.reject(new Fault("The file has changed since you chose it. Choose it again.")));
    return { ...(await work(sendFile)), question };
  });
  useEffect(() => {
    action.reset();
  }, [question]);
  return { ...action, data: action.data?.question === question ? action.data : undefined };
}

function HowSaved({ upload: { reading, change, summary } }) {
  const field = ([option, { values, isSwitch, isCount, ...words }]) => {
    const value = reading[option] || "";
    const onChange = (given) => change({ [option]: isCount ? given.replace(/\D/g, "").slice(0, 9) : given });
    if (isSwitch) return html`<${CheckField} ...${words} checked=${Boolean(value)} onChange=${onChange} />`;
    if (values)
      return html`<${SelectField} ...${words} options=${Object.entries(values)} value=${value} onChange=${onChange} />`;
    return html`
      <${TextField} ...${words} inputmode=${isCount ? "numeric" : undefined} value=${value} onChange=${onChange} />
    `;
  };
  const said = Object.entries(SAVED)
    .filter(([option]) => reading[option])
    .map(([option, { label, values, isSwitch }]) =>
      isSwitch ? label : `${label}: ${values?.[reading[option]] ?? reading[option]}`,
    );
  return html`
    <details>
      <summary ref=${summary}>How the file was saved${said.length > 0 && ` (${said.join("; ")})`}</summary>
      ${muted("Most files need none of these. If one is needed, the message about the file says which.")}
      <div class="fields" style=${{ "--label-length": 22 }}>${Object.entries(SAVED).map(field)}</div>
    </details>
  `;
}

/** Each problem, with a button for the settings that would settle it. */
function Problems({ request, upload }) {
  const { error, retry } = request;
  const problems = error.details?.problems;
  if (!problems) return html`<${Failure} request=${{ error: { ...error, message: worded(error.message) }, retry }} />`;
  // The remedies were checked together, and a later problem shows only once the earlier ones are settled.
  const remedies = Object.assign({}, ...problems.map(({ remedy }) => remedy));
  const button = (changes, text) => html`
    <button type="button" class="link" onClick=${() => upload.apply({ ...remedies, ...changes })}>${text}</button>
  `;
  const item = ({ cause, remedy, alternative, choices }) => html`
    <li>
      <p>${worded(cause)}</p>
      ${Object.keys(remedy).length > 0 && html`<p>${button({}, steps(remedy))}</p>`}
      ${alternative && html`<p>${worded(alternative)}</p>`}
      ${choices.map(
        ({ when, option, value }) => html`<p>${when}, ${button({ [option]: value }, step([option, value]))}</p>`,
      )}
    </li>
  `;
  return html`
    <div class="error" role="alert">
      <div>
        <strong>The file cannot be used as it is.</strong>
        <ul aria-label="Problems in the file">${problems.map(item)}</ul>
      </div>
    </div>
  `;
}

/** The file, and once its columns are known, the fields that are the children. */
export function FileForm({ upload, action, hint, submit, children }) {
  const { columns } = upload;
  const draw = ({ assumed }) => html`
    <${Form} action=${{ ...action, error: undefined }} submit=${submit}>
      ${(action.data?.assumed ?? assumed).map(muted)} ${children}
    <//>
  `;
  const failed = [columns, action].find(({ error }) => error);
  return html`
    <div class="stack">
      <${FileField} label="File" hint="${hint} ${FORMATS}" onChange=${upload.choose} />
      <${HowSaved} upload=${upload} />
      ${upload.file && html`<${Loaded} request=${{ ...columns, error: undefined }}>${draw}<//>`}
      ${failed && html`<${Problems} request=${failed} upload=${upload} />`}
    </div>
  `;
}

/** The first of the `wanted` names that is a column, whatever its letter case. */
export function findColumn(columns, ...wanted) {
  const plain = (name) => name.trim().toLowerCase();
  return wanted.flatMap((name) => columns.filter((column) => name && plain(column) === plain(name)))[0];
}

/** A person's choices of columns. Each holds while the file has that column, and else its entry in `defaults` does. */
export function useColumns(columns, defaults) {
  const [picked, setPicked] = useState({});
  const isThere = ([, column]) => column === "" || columns.includes(column);
  const chosen = { ...defaults, ...Object.fromEntries(Object.entries(picked).filter(isThere)) };
  /** With `none`, the words for choosing no column. */
  const field = (name, { none, ...words }) => html`
    <${SelectField}
      ...${words}
      options=${none ? [["", none], ...columns] : columns}
      value=${chosen[name] ?? ""}
      onChange=${(column) => setPicked({ ...picked, [name]: column })}
    />
  `;
  return [chosen, field];
}
