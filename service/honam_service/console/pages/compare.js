import { Bars } from "../charts/bars.js";
import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, figures, Meanings, note, Table, warning, within } from "../lib/elements.js";
import { count, exact, number, percent, signed } from "../lib/format.js";
import { ViewSelect } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useList, useReport } from "../lib/requests.js";
import { useProtected } from "./choices.js";
import { Disparity, ruleFor } from "./fairness.js";

const points = (change) => `${change > 0.0005 ? "+" : ""}${percent(change).replace("%", " points")}`;

function measureRow({ name, title, is_share: isShare, before, after, change, interval }) {
  const write = name === "threshold" ? exact : isShare ? percent : number;
  return [title, write(before), write(after), within(isShare ? points : signed, change, interval)];
}

function TermChanges({ terms, names }) {
  const size = (value) => (value == null ? "Absent" : number(value));
  const rows = terms.map(({ term, before, after, movement }) => [term, size(before), size(after), number(movement)]);
  const headers = ["Term", ...names.map((name) => `#${name}`), "#Moves by"];
  return html`
    <${Card} title="Term by term" about="How much each term adds to or takes from a score, on average, and how far that moves for one person.">
      <${Table} label="Term by term" headers=${headers} rows=${rows} first=${10} isWide />
    <//>
  `;
}

const moved = (change) => `${change > 0.0005 ? "+" : ""}${percent(change)}`;

function PriceChanges({ changes: { total, percentiles, bands }, names }) {
  const rows = bands
    .filter(({ share }) => share > 0)
    .map(({ band, share }) => ({ name: band, from: 0, to: share, tone: "neutral", text: percent(share) }));
  return html`
    <${Card} title="How far each prediction moves" about="From ${names[0]} to ${names[1]}, as a share of what it was.">
      ${figures([
        ["The total", moved(total)],
        ["The middle row", moved(percentiles[50])],
        ["Nine rows in ten", `${moved(percentiles[5])} to ${moved(percentiles[95])}`],
      ])}
      <${Bars} label="How far each prediction moves" headers=${["Move", "Share of rows"]} rows=${rows} />
    <//>
  `;
}

/** Two versions on the same rows, as a preview, a promotion and the Compare page all show them. */
export function Comparison({ report, rule, names = ["Before", "After"], noun = "held-out rows" }) {
  const { rows, before, after, flipped } = report;
  const notes = [
    report.warning && warning(report.warning),
    report.notes.filter((text) => text !== report.warning).map(note),
  ];
  if (!before) return notes;
  const headline = figures([
    [
      "Favourable rate",
      after.approval_rate != null &&
        [before.approval_rate, after.approval_rate]
          .filter((rate) => rate != null)
          .map((rate) => percent(rate))
          .join(" → "),
    ],
    ["Decisions changed", flipped && `${count(flipped.rows)} (${percent(flipped.share)})`],
    ["To favourable", count(flipped?.to_favourable)],
    ["To unfavourable", count(flipped?.to_unfavourable)],
  ]);
  const groups = ({ column }, index) => html`
    <div class="columns">
      ${[before, after].map(
        ({ fairness }, place) => html`
          <${Card} title="${column}: ${names[place]}">
            <${Disparity} column=${fairness.columns[index]} rule=${rule} favourable=${fairness.favourable} isBrief />
          <//>
        `,
      )}
    </div>
  `;
  return html`
    <${Card} title="On ${count(rows)} ${noun}">
      ${headline}
      <${Table}
        label="Metrics"
        headers=${["Measure", ...names.map((name) => `#${name}`), "#Change"]}
        rows=${report.measures.map(measureRow)}
        isWide
      />
      <${Meanings}
        names=${Object.fromEntries(report.measures.map(({ name, title }) => [name, title]))}
        more=${[["Below a change", "Its 95% interval. If that takes in zero, the change may be chance."]]}
      />
    <//>
    ${report.price_changes && html`<${PriceChanges} changes=${report.price_changes} names=${names} />`}
    ${notes} ${before.fairness.columns.map(groups)}
    ${report.terms && html`<${TermChanges} terms=${report.terms} names=${names} />`}
  `;
}

export function ComparisonWith({ version, other, label }) {
  const query = { against: version.id, protected: useProtected(), class: label };
  const draw = (report) =>
    html`<${Comparison} report=${report} rule=${ruleFor(version, label)} names=${[other, version.id]} />`;
  return html`<${Loaded} request=${useReport(route`models/${other}/comparison`, query)}>${draw}<//>`;
}

export function ComparePage({ version, label }) {
  const view = useView();
  const draw = (versions) => {
    const others = versions.filter(
      (each) => each.id !== version.id && each.predicts === version.predicts && each.task === version.task,
    );
    if (!others.length)
      return html`<${Card} title="Nothing to compare with" about="No other version predicts ${version.predicts}." />`;
    const family = others.filter((each) => each.name === version.name);
    const usual =
      family.find((each) => each.aliases.includes("production"))?.id ??
      version.parent ??
      (family.at(-1) ?? others[0]).id;
    const options = [...new Set([...family, ...others].map((each) => each.id))];
    const other = options.includes(view.get("with")) ? view.get("with") : usual;
    return html`
      <div class="row">
        <${ViewSelect} name="with" label="Compare with" options=${options} value=${other} />
      </div>
      <${ComparisonWith} version=${version} other=${other} label=${label} />
    `;
  };
  return html`<${Loaded} request=${useList("models")}>${draw}<//>`;
}
