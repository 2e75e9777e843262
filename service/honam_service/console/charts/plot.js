// A Plotly chart. Names are tick and hover text on numbered axes, so Plotly never reads one as a date or a template.

import { Fault } from "../lib/api.js";
import { Scroll } from "../lib/elements.js";
import { html, useEffect, useRef } from "../lib/preact.js";
import { Failure, useRequest } from "../lib/requests.js";

// Okabe and Ito's blue and vermilion, which stay apart under every common colour blindness.
export const [BLUE, ORANGE, GREY, INK] = ["#0072b2", "#d55e00", "#98a2ad", "#1c2530"];
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const FONT = { family: "system-ui, sans-serif", size: 12, color: INK };

/** Plotly draws a few HTML tags, links among them. */
export const plain = (text) => String(text).replace(/[&<>]/g, (character) => ENTITIES[character]);
export const hover = (texts) => ({ hovertext: texts, hoverinfo: "text" });

export const axis = (title, more) => ({
  title: { text: plain(title), standoff: 8, font: FONT },
  automargin: true,
  fixedrange: true,
  gridcolor: "#e8ebef",
  zerolinecolor: GREY,
  exponentformat: "none",
  separatethousands: false,
  ...more,
});

/** Plotly would hide a label that reaches past the edge, and its neighbour's would then seem to be its own. */
export const ticks = (places, labels) => ({
  tickvals: places,
  ticktext: labels.map(plain),
  ticklabeloverflow: "allow",
  ticks: "outside",
  showgrid: false,
  zeroline: false,
});

export const whiskers = (values, intervals) => ({
  symmetric: false,
  arrayminus: values.map((value, index) => value - (intervals[index]?.[0] ?? value)),
  array: values.map((value, index) => (intervals[index]?.[1] ?? value) - value),
  color: GREY,
  thickness: 1,
  width: 2,
});

let library;

function loadPlotly() {
  library ??= new Promise((resolve, reject) => {
    const onerror = () => {
      library = null;
      reject(new Fault("The chart library could not be loaded.", { canRetry: true }));
    };
    const script = { src: "console/plotly.min.js", onload: () => resolve(globalThis.Plotly), onerror };
    document.head.append(Object.assign(document.createElement("script"), script));
  });
  return library;
}

/** `onPick` gets the `customdata` of a point that is clicked. */
export function Plot({ label, height, minWidth, kind = "", traces, layout, onPick }) {
  const element = useRef();
  const loading = useRequest(loadPlotly, "plotly", {});
  const Plotly = loading.last;
  const picked = useRef();
  picked.current = onPick;
  useEffect(() => {
    if (!Plotly) return;
    const chart = element.current;
    const base = { height, font: FONT, margin: { t: 8, r: 12, b: 8, l: 8 }, showlegend: false, dragmode: false };
    const whole = { ...base, hovermode: "closest", hoverlabel: { bgcolor: "#fff", font: FONT }, ...layout };
    const draw = () =>
      Plotly.react(chart, traces, { ...whole, width: chart.clientWidth || undefined }, { displayModeBar: false });
    draw();
    chart.on("plotly_click", ({ points: [point] }) => point.customdata != null && picked.current?.(point.customdata));
    const watcher = new ResizeObserver(() => chart.clientWidth && chart.clientWidth !== chart.layout.width && draw());
    watcher.observe(chart);
    return () => {
      watcher.disconnect();
      Plotly.purge(chart);
    };
  }, [Plotly, JSON.stringify([traces, layout, height])]);
  if (loading.error) return html`<${Failure} request=${loading} />`;
  return html`
    <${Scroll} label=${label} aria-busy=${!Plotly || undefined}>
      <div
        class="chart ${kind}"
        role="img"
        aria-label=${label}
        style=${{ height: `${height}px`, minWidth: `${minWidth ?? 0}px` }}
        ref=${element}
      />
    <//>
  `;
}
