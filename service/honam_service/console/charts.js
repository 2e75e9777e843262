// Plotly charts. Names go in as tick and hover text on numbered axes, so Plotly never reads one as a date or a template.

import { cell, count, number, percent, signed, termName } from "./format.js";
import { failure, field, fill, h, muted, select, whenSeen } from "./dom.js";

// Okabe and Ito's blue and vermilion, which stay apart under every common colour blindness.
const [LOWERS, RAISES, GREY, GRID, FADED] = ["#0072b2", "#d55e00", "#98a2ad", "#e8ebef", "#d3d7dc"];
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const MOST_BARS = 30;

const isPhone = () => innerWidth < 600;

/** Plotly draws a few HTML tags, links among them. */
const plain = (text) => String(text).replace(/[&<>]/g, (character) => ENTITIES[character]);
const short = (text, most = isPhone() ? 16 : 30) => plain([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const places = (items) => items.map((_, index) => index);
const ticks = (names, most) => ({ tickvals: places(names), ticktext: names.map((name) => short(name, most)), showgrid: false, zeroline: false });
const axis = (title, more) => ({ title: { text: short(title, 44), standoff: 8 }, automargin: true, fixedrange: true, gridcolor: GRID, zerolinecolor: GREY, ...more });
const hover = (texts) => ({ hovertext: texts, hoverinfo: "text" });

let library;
const plotly = () => (library ??= new Promise((resolve, reject) => {
  const onerror = () => {
    library = null;
    reject(new Error("The chart library could not be loaded."));
  };
  document.head.append(h("script", { src: "console/plotly.min.js", onload: () => resolve(window.Plotly), onerror }));
}));

function chart(label, height, traces, layout, onclick) {
  const element = h("div.chart", { role: "img", "aria-label": label });
  element.style.height = `${height}px`;
  const font = { family: "system-ui, sans-serif", size: 12, color: "#1c2530" };
  const base = { height, font, margin: { t: 8, r: 8, b: 8, l: 8 }, showlegend: false, dragmode: false, hoverlabel: { bgcolor: "#fff", font } };
  const draw = async () => {
    const Plotly = await plotly();
    if (!element.isConnected) return;
    await Plotly.newPlot(element, traces, { ...base, ...layout }, { displayModeBar: false });
    if (onclick) element.on("plotly_click", (event) => onclick(event.points[0]));
    const watcher = new ResizeObserver(() => {
      if (element.clientWidth) Plotly.relayout(element, { width: element.clientWidth });
      else if (!element.isConnected) watcher.disconnect(), Plotly.purge(element);
    });
    watcher.observe(element);
  };
  return whenSeen(element, () => draw().catch((error) => fill(element, failure(error))));
}

export function importanceChart(terms, scale) {
  const names = terms.map((term) => termName(term.features));
  const bars = {
    type: "bar", orientation: "h", y: places(terms), x: terms.map((term) => term.importance), marker: { color: LOWERS },
    ...hover(terms.map((term, index) => `${plain(names[index])}: ${number(term.importance)}`)),
  };
  const layout = { xaxis: axis(isPhone() ? "Mean size" : `Mean size, in ${scale}`), yaxis: axis("", { ...ticks(names), autorange: "reversed" }) };
  return chart(`Importances, largest first: ${names.join(", ")}`, Math.max(160, 60 + 22 * terms.length), [bars], layout);
}

export function calibrationChart(bins) {
  const [x, y] = [bins.map((bin) => bin.predicted), bins.map((bin) => bin.observed)];
  const ends = [Math.min(...x, ...y), Math.max(...x, ...y)];
  const texts = bins.map((bin) => `Predicted ${number(bin.predicted)}, observed ${number(bin.observed)}, ${bin.rows} rows`);
  const traces = [
    { x: ends, y: ends, mode: "lines", line: { color: GREY, dash: "dot", width: 1 }, hoverinfo: "skip" },
    { x, y, mode: "lines+markers", line: { color: LOWERS }, ...hover(texts) },
  ];
  return chart(`Calibration. ${texts.join(". ")}`, 324, traces, { xaxis: axis("Mean prediction"), yaxis: axis("Mean outcome") });
}

export function waterfallChart(result, scale, shown = 12) {
  const terms = [...Object.entries(result.features), ...result.interactions.map((term) => [termName(term.features), term.contribution])];
  terms.sort((one, two) => Math.abs(two[1]) - Math.abs(one[1]));
  const rest = terms.slice(shown).reduce((sum, term) => sum + term[1], result.remainder);
  const steps = [["Offset", result.offset], ...terms.slice(0, shown), ["All other terms", rest]].filter((step) => step[1]);
  const rows = [["Baseline", result.baseline], ...steps, ["Score", result.score]];
  const isEnd = (index) => index === 0 || index === rows.length - 1;
  const text = rows.map((row, index) => (isEnd(index) ? number : signed)(row[1]));
  let level = result.baseline;
  const levels = [level, ...steps.map((step) => (level += step[1]))];
  const [low, high] = [Math.min(...levels), Math.max(...levels)];
  const room = (high - low || 1) * (isPhone() ? 0.9 : 0.16);
  const traces = [
    {
      type: "waterfall", orientation: "h", base: result.baseline, y: places(steps).map((place) => place + 1), x: steps.map((step) => step[1]),
      text: text.slice(1), textposition: "outside", cliponaxis: false, connector: { line: { color: GREY, width: 1 } },
      increasing: { marker: { color: RAISES } }, decreasing: { marker: { color: LOWERS } },
      ...hover(steps.map((step) => `${plain(step[0])}: ${signed(step[1])}`)),
    },
    {
      x: [result.baseline, result.score], y: [0, rows.length - 1], text: [text[0], text.at(-1)], mode: "markers+text",
      textposition: "middle right", marker: { color: "#1c2530", symbol: "diamond", size: 10 }, hoverinfo: "skip", cliponaxis: false,
    },
  ];
  const layout = {
    xaxis: axis(scale, { range: [low - room, high + room], zeroline: false }),
    yaxis: axis("", { ...ticks(rows.map((row) => row[0])), range: [rows.length - 0.5, -0.5] }),
  };
  const label = `From baseline to score: ${rows.map((row, index) => `${row[0]} ${text[index]}`).join(", ")}`;
  return chart(label, 60 + 25 * rows.length, traces, layout);
}

/** A jump is two knots with no number between them. The one with more digits is told as < or > the other. */
const isBeside = (point, other) =>
  typeof other === "number" && [point, other].includes((point + other) / 2) && String(point).length > String(other).length;

function pointNames({ values, roles }) {
  const digits = (point) => String(+point.toPrecision(6));
  const value = (point, index) => {
    if (typeof point !== "number") return cell(point);
    if (isBeside(point, values[index + 1])) return `<${digits(values[index + 1])}`;
    return isBeside(point, values[index - 1]) ? `>${digits(values[index - 1])}` : digits(point);
  };
  const named = { gap: () => "(missing)", pooled: () => "(rare ones)", special: (point) => `code ${point}`, value };
  return values.map((point, index) => named[roles[index]](point, index));
}

/** Knots lie unevenly, so past a few each one's share is spread halfway to its neighbours. */
function histogram(knots, shares, bins = 30) {
  if (knots.length <= bins) return { x: knots, y: shares };
  const width = (knots.at(-1) - knots[0]) / bins;
  const ends = [knots[0], ...knots.slice(1).map((knot, index) => (knot + knots[index]) / 2), knots.at(-1)];
  const below = (value) => shares.reduce((sum, share, i) => sum + share * Math.min(1, Math.max(0, (value - ends[i]) / (ends[i + 1] - ends[i]) || 0)), 0);
  const x = Array.from({ length: bins }, (_, bin) => knots[0] + (bin + 0.5) * width);
  return { x, y: x.map((middle) => below(middle + width / 2) - below(middle - width / 2)) };
}

/** Where rows are few, a band can be wide enough to flatten the curve. Then this is the range to show, and otherwise null. */
function viewRange(values, band, density) {
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  const meanWidth = band.reduce((sum, [low, high], index) => sum + (high - low) * density[index], 0);
  const room = Math.max(highest - lowest, meanWidth);
  const [bottom, top] = [Math.min(...band.flat()), Math.max(...band.flat())];
  if (bottom >= lowest - room && top <= highest + room) return null;
  return [Math.max(bottom - 0.05 * room, lowest - room), Math.min(top + 0.05 * room, highest + room)];
}

/** A curve for amounts, and beside it a bar for each category, special code and missing value. The rows' shares lie below. */
export function shapeChart({ axes: [own], contributions, spread, interval }, scale) {
  const names = pointNames(own);
  const band = interval ?? spread?.map((size, index) => [contributions[index] - size, contributions[index] + size]);
  const bandText = (index) => {
    if (interval) return `, 95% interval ${interval[index].map(signed).join(" to ")}`;
    return spread ? `, spread ± ${number(spread[index])}` : "";
  };
  const curve = own.kind === "numeric" ? places(names).filter((index) => own.roles[index] === "value") : [];
  const coded = places(names).slice(curve.length);
  const bars = coded.toSorted((a, b) => own.density[b] - own.density[a]).slice(0, MOST_BARS).sort((a, b) => a - b);
  const at = (indices, values) => indices.map((index) => values[index]);
  const told = (indices) => hover(indices.map((index) => `${plain(names[index])}: ${signed(contributions[index])}${bandText(index)}`));
  const split = curve.length ? (bars.length ? Math.max(0.55, 0.9 - 0.08 * bars.length) : 1) : 0;
  const layout = {
    yaxis: axis(scale, { domain: [0.22, 1], anchor: curve.length ? "x" : "x2" }),
    yaxis2: axis("Rows", { domain: [0, 0.16], showticklabels: false, showgrid: false, anchor: curve.length ? "x" : "x2" }),
  };
  const range = band && viewRange(contributions, band, own.density);
  if (range) layout.yaxis.range = range;
  const traces = [];
  if (curve.length) {
    const x = at(curve, own.values);
    const edge = (side) => ({ x, y: curve.map((i) => band[i][side]), mode: "lines", line: { width: 0 }, hoverinfo: "skip" });
    if (band) traces.push(edge(0), { ...edge(1), fill: "tonexty", fillcolor: "rgba(0, 114, 178, 0.2)" });
    traces.push({ x, y: at(curve, contributions), mode: x.length < 16 ? "lines+markers" : "lines", line: { color: LOWERS }, ...told(curve) });
    traces.push({ type: "bar", ...histogram(x, at(curve, own.density)), yaxis: "y2", marker: { color: GREY }, hovertemplate: "%{y:.1%} of rows<extra></extra>" });
    layout.xaxis = axis(own.feature, { domain: [0, split], anchor: "y2", zeroline: false });
  }
  if (bars.length) {
    const y = at(bars, contributions);
    const reach = (side) => bars.map((i) => Math.abs(band[i][side] - contributions[i]));
    const error_y = band ? { symmetric: false, arrayminus: reach(0), array: reach(1), color: "#1c2530", thickness: 1, width: 3 } : {};
    const marker = { color: y.map((value) => (value > 0 ? RAISES : LOWERS)) };
    const common = { type: "bar", x: places(bars), xaxis: "x2", width: 0.6 };
    traces.push({ ...common, y, error_y, marker, ...told(bars) });
    traces.push({ ...common, y: at(bars, own.density), yaxis: "y2", marker: { color: GREY }, ...hover(bars.map((i) => `${percent(own.density[i])} of rows`)) });
    const title = curve.length ? "" : bars.length < coded.length ? `The ${bars.length} commonest of ${coded.length}` : own.feature;
    layout.xaxis2 = axis(title, { ...ticks(at(bars, names), 14), domain: [split && split + 0.04, 1], anchor: "y2" });
  }
  const label = `The effect of ${own.feature}, from ${signed(Math.min(...contributions))} to ${signed(Math.max(...contributions))}`;
  const bandName = interval ? "the 95% interval" : "the spread: one standard deviation over the bagged estimators";
  return [chart(label, 300, traces, layout), band && muted(`Bands and whiskers show ${bandName}${range ? ", cut off where it is widest" : ""}.`)];
}

const colorbar = { thickness: 10, outlinewidth: 0 };

export function pairMap(features, pairs, open) {
  const found = new Map(pairs.flatMap(({ features: [a, b], importance }) => [[a, b], [b, a]].map((pair) => [JSON.stringify(pair), importance])));
  const z = features.map((row) => features.map((column) => found.get(JSON.stringify([row, column])) ?? null));
  const texts = z.map((cells, row) => cells.map((value, column) => `${plain(termName([features[row], features[column]]))}: ${number(value)}`));
  const tickfont = { size: isPhone() && features.length > 12 ? 8 : 12 };
  const map = { type: "heatmap", z, zmin: 0, zmax: pairs[0].importance, xgap: 1, ygap: 1, colorscale: [[0, "#eef5fa"], [1, "#004b78"]], colorbar, hoverongaps: false, ...hover(texts) };
  const layout = { xaxis: axis("", { ...ticks(features, 14), tickangle: -90, tickfont }), yaxis: axis("", { ...ticks(features, 14), autorange: "reversed", tickfont }) };
  const onclick = ({ x, y }) => z[y][x] != null && open([features[x], features[y]]);
  return chart("Each pair's importance. The table of pairs has the same figures.", 440, [map], layout, onclick);
}

/** `cellAt(array, column, row)` reads one of the shape's nested arrays. The colours run from −`limit` to `limit`. */
function heatMap(shape, axes, cellAt, limit) {
  const [across, up] = axes.map(pointNames);
  const grid = (value) => up.map((_, row) => across.map((_, column) => value(column, row)));
  const z = grid((column, row) => cellAt(shape.contributions, column, row));
  const counts = shape.counts && grid((column, row) => cellAt(shape.counts, column, row));
  const texts = grid((column, row) =>
    `${plain(across[column])}, ${plain(up[row])}: ${signed(z[row][column])}${counts ? `, ${count(counts[row][column])} training rows` : ""}`);
  const side = (own, names) => {
    const values = own.roles.filter((role) => role === "value").length;
    const step = Math.ceil(values / (own.kind === "numeric" ? 7 : 20));
    const kept = places(names).filter((index) => index >= values || (index % step === 0 && values - index > step / 2));
    return axis(own.feature, { ...ticks(kept.map((index) => names[index]), 14), tickvals: kept });
  };
  const traces = [{ type: "heatmap", z, zmin: -limit, zmax: limit, colorscale: [[0, LOWERS], [0.5, "#fafafa"], [1, RAISES]], colorbar, ...hover(texts) }];
  if (counts?.flat().includes(0)) {
    const empty = grid((column, row) => (counts[row][column] ? null : 1));
    traces.push({ type: "heatmap", z: empty, colorscale: [[0, FADED], [1, FADED]], opacity: 0.8, showscale: false, hoverinfo: "skip" });
  }
  const label = `The joint effect of ${termName(shape.axes.map((own) => own.feature))}`;
  return chart(label, 440, traces, { xaxis: side(axes[0], across), yaxis: side(axes[1], up) });
}

/** A heat map over the two features with the most points, and a chooser for each other one. All choices share one colour scale. */
export function surfaceChart(shape) {
  const { axes } = shape;
  const bySize = places(axes).toSorted((a, b) => axes[b].values.length - axes[a].values.length);
  const [across, up] = bySize.slice(0, 2).sort();
  const point = axes.map(({ density }) => density.indexOf(Math.max(...density)));
  const cellAt = (array, column, row) => point.with(across, column).with(up, row).reduce((inner, index) => inner[index], array);
  const counts = shape.counts?.flat(Infinity);
  const sizes = shape.contributions.flat(Infinity).filter((_, index) => !counts || counts[index]).map(Math.abs);
  const limit = sizes.reduce((largest, size) => Math.max(largest, size), 0) || 1;
  const place = h("div");
  const draw = () => fill(place, heatMap(shape, [axes[across], axes[up]], cellAt, limit));
  const choosers = bySize.slice(2).map((index) => {
    const onchange = ({ target }) => {
      point[index] = target.selectedIndex;
      draw();
    };
    const options = pointNames(axes[index]).map((name, value) => [value, name]);
    return field(axes[index].feature, select(options, point[index], { onchange }));
  });
  return [choosers.length > 0 && h("div.row", {}, choosers), draw(), counts?.includes(0) && muted("Cells faded to grey have no training rows.")];
}
