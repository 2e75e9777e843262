// Draws a term. The server says what to show, by the rules in honam/display/charts.py, which the card follows too.

import { useView } from "../lib/address.js";
import { muted, Table } from "../lib/elements.js";
import { count, multiplier, percent, signed, termName } from "../lib/format.js";
import { SelectField } from "../lib/forms.js";
import { html } from "../lib/preact.js";
import { Bars } from "./bars.js";
import { axis, BLUE, GREY, hover, ORANGE, Plot, plain, ticks } from "./plot.js";

const LINE_PIXELS = 15;
const DIVERGING = [
  [0, BLUE],
  [0.5, "#fafafa"],
  [1, ORANGE],
];

const effectText = (chart, value) => signed(value) + (chart.multiplies ? ` (${multiplier(value)})` : "");
const bandAt = (points, index) => points.band?.map((side) => side[index]);

function Curve({ chart, before }) {
  const { knots: x, curve, histogram } = chart;
  const texts = curve.labels.map((label, index) => {
    const band = curve.band ? ` (${bandAt(curve, index).map(signed).join(" to ")})` : "";
    return `${plain(label)}: ${effectText(chart, curve.values[index])}${band}`;
  });
  const edge = (y) => ({ x, y, mode: "lines", line: { width: 0 }, hoverinfo: "skip" });
  const traces = [
    curve.band && edge(curve.band[0]),
    curve.band && { ...edge(curve.band[1]), fill: "tonexty", fillcolor: "rgba(0, 114, 178, 0.2)" },
    before?.curve && { ...edge(before.curve.values), x: before.knots, line: { color: "#566270", dash: "dot" } },
    { x, y: curve.values, mode: x.length < 16 ? "lines+markers" : "lines", line: { color: BLUE }, ...hover(texts) },
    {
      type: "bar",
      x: histogram.centres,
      y: histogram.shares,
      width: histogram.width,
      yaxis: "y2",
      marker: { color: GREY, line: { color: GREY, width: 0.5 } },
      hovertemplate: "%{y:.1%} of rows<extra></extra>",
    },
  ];
  const ends = [...chart.view, ...(before?.curve?.values ?? [])];
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const hasFewWholeNumbers = x.every(Number.isInteger) && x.at(-1) - x[0] < 8;
  const layout = {
    xaxis: axis(chart.feature, {
      anchor: "y2",
      zeroline: false,
      tickangle: 0,
      ...(hasFewWholeNumbers && { dtick: 1 }),
    }),
    yaxis: axis("", { domain: [0.22, 1], nticks: 7, range: [low - 0.04 * (high - low), high + 0.04 * (high - low)] }),
    yaxis2: axis("Rows", { domain: [0, 0.16], showticklabels: false, showgrid: false }),
  };
  const extremes = [Math.min(...curve.values), Math.max(...curve.values)].map(signed);
  const label = `The effect of ${chart.feature}, from ${extremes.join(" to ")}`;
  return html`<${Plot} label=${label} height=${270} traces=${traces.filter(Boolean)} layout=${layout} />`;
}

/** The term's own numbers. A header's leading space keeps a name that starts with `#` from marking its column. */
function Numbers({ table }) {
  const { features, across, headers, lines, slopes } = table;
  // On a phone, a wide table's first cell is a heading, with no column's name above it.
  const named = (value) => (features.length + headers.length > 4 ? `${features[0]} ${value}` : value);
  const titles = headers.map((header) => `#${across ? `${across}: ` : ""}${header}`);
  return html`
    <${Table}
      label="Table of ${termName([...features, across].filter(Boolean))}"
      headers=${[...features.map((name) => ` ${name}`), ...titles]}
      rows=${lines.map(([[first, ...others], figures]) => [named(first), ...others, ...figures])}
      first=${12}
    />
    ${slopes && muted("Between two listed amounts, the effect runs in a straight line. Past the ends it is flat.")}
  `;
}

/** `before` is the same term's chart before an edit. */
export function MainEffect({ chart, before }) {
  const { bars } = chart;
  const earlier = (label) => before.bars?.values[before.bars.labels.indexOf(label)];
  const rows = bars?.labels.map((name, index) => ({
    name,
    from: 0,
    to: bars.values[index],
    text: signed(bars.values[index]),
    band: bandAt(bars, index),
    extras: [
      ...(chart.multiplies ? [multiplier(bars.values[index])] : []),
      before ? signed(earlier(name)) : percent(bars.shares[index]),
    ],
  }));
  const headers = [
    chart.curve ? "Other values" : "Value",
    "Effect",
    ...(chart.multiplies ? ["Multiplies"] : []),
    before ? "Before" : "Rows",
  ];
  const dotted = before?.curve && chart.curve && "The dotted line is the curve before.";
  const key = chart.band_name && `${chart.curve ? "Band" : "Whiskers"}: ${chart.band_name}.`;
  return html`
    ${(chart.curve || bars) && html`<p class="axis-title">${chart.value_title}</p>`}
    ${chart.curve && html`<${Curve} chart=${chart} before=${before} />`}
    ${bars && html`<${Bars} label="Values of ${chart.feature}" headers=${headers} rows=${rows} range=${chart.view} />`}
    ${muted([...chart.notes, key, dotted].filter(Boolean).join(" "))}
    ${chart.curve && chart.table && html`<${Numbers} table=${chart.table} />`}
  `;
}

/** A heat map, and a chooser for each feature past two. All choices share one colour scale. */
export function Surface({ chart, name }) {
  const view = useView();
  const { x, y, fixed, limit } = chart;
  if (!limit) return chart.notes.map(muted);
  const points = fixed.map(({ labels, shares }, place) => {
    const wanted = Number(view.all("at")[place]);
    return wanted in labels ? wanted : shares.indexOf(Math.max(...shares));
  });
  const [values, counts] = [chart.values, chart.counts].map(
    (array) => array && points.reduce((inner, point) => inner[point], array),
  );
  const grid = (at) => y.labels.map((_, row) => x.labels.map((_, column) => at(column, row)));
  const told = (column, row) => {
    const rows = counts ? `, ${count(counts[column][row])} training rows` : "";
    const place = `${x.feature} ${x.labels[column]}, ${y.feature} ${y.labels[row]}`;
    return `${plain(place)}: ${effectText(chart, values[column][row])}${rows}`;
  };
  const map = {
    type: "heatmap",
    x: x.edges,
    y: y.edges,
    z: grid((column, row) => values[column][row]),
    zmin: -limit,
    zmax: limit,
    colorscale: DIVERGING,
    showscale: false,
    hoverongaps: false,
    ...hover(grid(told)),
  };
  const side = (own, more) =>
    axis(own.title, { ...ticks(own.ticks, own.tick_labels), range: [own.edges[0], own.edges.at(-1)], ...more });
  const line = { type: "line", line: { color: "#000", width: 1 } };
  const dividers = [
    x.divider != null && { ...line, x0: x.divider, x1: x.divider, yref: "paper", y0: 0, y1: 1 },
    y.divider != null && { ...line, y0: y.divider, y1: y.divider, xref: "paper", x0: 0, x1: 1 },
  ];
  const tickangle = x.tick_labels.length > x.knot_count || x.divider != null ? -90 : "auto";
  const layout = {
    xaxis: side(x, { tickangle }),
    yaxis: side(y),
    plot_bgcolor: "#e9ebee",
    shapes: dividers.filter(Boolean),
  };
  const chooser = (own, place) => html`
    <${SelectField}
      label=${own.feature}
      options=${own.labels.map((label, point) => [point, label])}
      value=${points[place]}
      onChange=${(point) => view.set({ at: points.with(place, point) })}
    />
  `;
  return html`
    ${fixed.length > 0 && html`<div class="row">${fixed.map(chooser)}</div>`}
    <p class="axis-title">${chart.value_title}</p>
    <p class="colour-key">
      ${signed(-limit)}
      <span aria-hidden="true" />
      ${signed(limit)}
    </p>
    <${Plot}
      label="The joint effect of ${name}"
      kind="heat-map"
      traces=${[map]}
      layout=${layout}
      height=${120 + Math.max(260, LINE_PIXELS * y.label_rows)}
      minWidth=${140 + LINE_PIXELS * x.label_rows}
    />
    ${muted(chart.notes.join(" "))} ${chart.table && html`<${Numbers} table=${chart.table} />`}
  `;
}
