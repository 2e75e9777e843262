import { ThresholdChart } from "../charts/reports.js";
import { useView } from "../lib/address.js";
import { route } from "../lib/api.js";
import { Card, muted, Needs, Table, tag } from "../lib/elements.js";
import { exact, number, percent } from "../lib/format.js";
import { attempt, faultIn, readNumber, readRate, SelectField, ViewText } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Loaded, useReport } from "../lib/requests.js";
import { useFavourable, useProtected } from "./choices.js";
import { RATIO } from "./fairness.js";
import { Publishing, StartingPoint, usePreview } from "./publish.js";

const WAYS = [
  ["rate", "Favourable rate"],
  ["threshold", "Threshold"],
];

function Curve({ version: { task, target }, report: { cutoffs, notes }, favourable, chosen }) {
  const adverse = target.classes.find((each) => String(each) !== favourable);
  const view = useView();
  const choice = (threshold) => ({ by: "threshold", value: threshold });
  const outcome =
    task === "binary"
      ? { title: `Really “${adverse}”, among the favourable`, figureOf: (cutoff) => cutoff.bad_rate, isShare: true }
      : { title: `Mean ${target.name} among the favourable`, figureOf: (cutoff) => cutoff.mean_outcome };
  const ratios = Object.keys(cutoffs[0]?.groups ?? {}).map((column) => ({
    title: `Lowest ratio of favourable rates, by ${column}`,
    figureOf: (cutoff) => cutoff.lowest_ratios[column],
  }));
  const measures = [outcome, ...ratios];
  const rows = cutoffs.map((cutoff) => [
    cutoff.is_current
      ? html`${exact(cutoff.threshold)} ${tag("now")}`
      : html`<a href=${view.href(choice(cutoff.threshold))}>${exact(cutoff.threshold)}</a>`,
    percent(cutoff.approval_rate),
    ...measures.map(({ figureOf, isShare }) => (isShare ? percent : number)(figureOf(cutoff))),
  ]);
  return html`
    <div class="columns narrower">
      ${measures.map(
        (measure) => html`
          <${ThresholdChart}
            ...${measure}
            cutoffs=${cutoffs}
            chosen=${chosen}
            onPick=${(threshold) => view.set(choice(threshold))}
          />
        `,
      )}
    </div>
    ${muted(["On the held-out rows. Choose a point to preview its threshold.", ratios.length ? RATIO : "", ...notes].join(" "))}
    <details>
      <summary>The same as a table</summary>
      <${Table}
        label="Thresholds"
        headers=${["Threshold", "#Favourable rate", ...measures.map(({ title }) => `#${title}`)]}
        rows=${rows}
        isWide
      />
    </details>
  `;
}

export function ThresholdPage({ version, family }) {
  const { id, task, target, holdout_rows: heldOut } = version;
  const view = useView();
  const [favourable, favourableField] = useFavourable(version);
  const canUseRate = target.favourable != null && heldOut > 0;
  const [isByRate, typed] = [canUseRate && view.get("by") !== "threshold", view.get("value")];
  const read = attempt(
    () =>
      typed.trim() &&
      (isByRate ? { approval_rate: readRate(typed, "value") } : { threshold: readNumber(typed, "value") }),
  );
  const preview = usePreview(version, "threshold", read.data);
  const curve = useReport(favourable && heldOut > 0 && route`models/${id}/cutoffs`, {
    favourable,
    protected: useProtected(),
  });
  const error = faultIn(read, "value") ?? faultIn(preview, "threshold");
  const unit = task === "binary" ? `A chance of “${target.classes[1]}”, between 0 and 1` : `A predicted ${target.name}`;
  const [label, hint] = isByRate ? ["New favourable rate, in %", "Such as 70"] : ["New threshold", unit];
  return html`
    <${StartingPoint} version=${version} family=${family} />
    <${Card} title="Choose a threshold" about="Now: ${version.rule.text}">
      ${heldOut > 0 && favourableField && html`<div class="row">${favourableField}</div>`}
      <${Loaded} request=${curve}>
        ${(report) => html`
          <${Curve} version=${version} report=${report} favourable=${favourable} chosen=${preview.data?.report.after?.approval_rate} />
        `}
      <//>
      <${Needs} scope="develop">
        <div class="row">
          ${
            canUseRate &&
            html`
              <${SelectField}
                label="Set it by"
                options=${WAYS}
                value=${isByRate ? "rate" : "threshold"}
                onChange=${(by) => view.set({ by, value: null })}
              />
            `
          }
          <${ViewText} name="value" label=${label} hint=${hint} error=${error} />
        </div>
      <//>
    <//>
    ${
      !error &&
      html`
        <${Publishing}
          version=${version}
          path="threshold"
          change=${read.data}
          preview=${preview}
        />
      `
    }
  `;
}
