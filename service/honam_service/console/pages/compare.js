import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, figures, note, Table, warning, within } from "../lib/elements.js";
import { count, exact, METRICS, number, percent, scoredClass, signed } from "../lib/format.js";
import { SelectField } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useList, useReport } from "../lib/requests.js";
import { Disparity } from "./fairness.js";

const points = (change) => `${change > 0.0005 ? "+" : ""}${percent(change).replace("%", " points")}`;

const FOUR_PLACES = { minimumFractionDigits: 4, maximumFractionDigits: 4, signDisplay: "exceptZero" };
const toFourPlaces = (change) => change.toLocaleString("en", FOUR_PLACES).replace("-", "−");

function measures({ before, after, differences }, target) {
  const row = (title, read, write, writeChange, interval) => {
    const [was, now] = [read(before), read(after)];
    const change = was != null && now != null && writeChange ? within(writeChange, now - was, interval) : "–";
    return (was ?? now) == null ? [] : [[title, write(was), write(now), change]];
  };
  const chances = typeof after.mean_prediction === "number" ? [] : Object.keys(after.mean_prediction);
  const mean = (side) => (chances.length ? null : side.mean_prediction);
  return [
    row("Threshold", (side) => side.threshold, exact, signed),
    row("Approval rate", (side) => side.approval_rate, percent, points),
    row("At or above the threshold", (side) => side.positive_rate, percent, points),
    ...[...METRICS].map(([key, title]) => {
      const isOrdinary = Math.abs(after.metrics[key]) > 0.01 && Math.abs(after.metrics[key]) < 10;
      const interval = differences?.[key]?.interval;
      return row(
        title,
        (side) => side.metrics[key],
        number,
        isOrdinary ? toFourPlaces : signed,
        interval?.some(Boolean) && interval,
      );
    }),
    target.classes.length
      ? row(`Mean chance of ${scoredClass(target)}`, mean, percent, points)
      : row("Mean prediction", mean, number, signed),
    ...chances.map((label) => row(`Mean chance of ${label}`, (side) => side.mean_prediction[label], percent, points)),
  ].flat();
}

/** Two versions on the same rows, as a preview, a promotion and the Compare page all show them. */
export function Comparison({ report, target, names = ["Before", "After"] }) {
  const { rows, before, after, flipped } = report;
  const notes = [
    report.warning && warning(report.warning),
    report.notes.filter((text) => text !== report.warning).map(note),
  ];
  if (!before) return notes;
  const headline = figures([
    [
      "Approval rate",
      after.approval_rate != null &&
        [before.approval_rate, after.approval_rate]
          .filter((rate) => rate != null)
          .map((rate) => percent(rate))
          .join(" → "),
    ],
    ["Decisions flipped", flipped && `${count(flipped.rows)} (${percent(flipped.share)})`],
    ["To favourable", count(flipped?.to_favourable)],
    ["To unfavourable", count(flipped?.to_unfavourable)],
  ]);
  const groups = ({ column }, index) => html`
    <div class="columns">
      ${[before, after].map(
        ({ fairness }, place) => html`
          <${Card} title="${column}: ${names[place]}">
            <${Disparity}
              column=${fairness.columns[index]}
              target=${target}
              favourable=${fairness.favourable}
              isBrief
            />
          <//>
        `,
      )}
    </div>
  `;
  return html`
    <${Card} title="On ${count(rows)} held-out rows">
      ${headline}
      <${Table}
        label="Metrics"
        headers=${["Measure", ...names.map((name) => `#${name}`), "#Change"]}
        rows=${measures(report, target)}
      />
    <//>
    ${notes} ${before.fairness.columns.map(groups)}
  `;
}

export function ComparisonWith({ version, other }) {
  const draw = (report) => html`
    <${Comparison} report=${report} target=${version.target} names=${[other, version.id]} />
  `;
  return html`<${Loaded} request=${useReport(route`models/${other}/comparison`, { against: version.id })}>${draw}<//>`;
}

export function ComparePage({ version }) {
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
    const other = view.get("with") || usual;
    const options = [...new Set([...family, ...others].map((each) => each.id))];
    return html`
      <div class="row">
        <${SelectField}
          label="Compare with"
          options=${options}
          value=${other}
          onChange=${(id) => view.set({ with: id })}
        />
      </div>
      <${ComparisonWith} version=${version} other=${other} />
    `;
  };
  return html`<${Loaded} request=${useList("models")}>${draw}<//>`;
}
