/** The learning curve, and the counts by label. */

import { ask, state } from "./api.js";
import { coloured, counted, draw, make, say } from "./dom.js";
import { moreOf } from "./label.js";

/** @typedef {{words: number, score: {value: number | null, low: number, high: number}}} Point */

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 570, 22, 196];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

const percent = (/** @type {number | null} */ share) => (100 * (share ?? 0)).toFixed(0);

/** @param {Point[]} points */
function chart(points) {
  const most = Math.max(...points.map((point) => point.words));
  const x = (/** @type {Point} */ point) => LEFT + ((RIGHT - LEFT) * point.words) / most;
  const y = (/** @type {number | null} */ share) => BOTTOM - (BOTTOM - TOP) * (share ?? 0);
  const path = (/** @type {keyof Point["score"]} */ key) =>
    points.map((point) => `${x(point)},${y(point.score[key])}`);
  return [
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      shape("line", { x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
      shape("text", { x: LEFT - 18, y: y(share) + 4 }, percent(share)),
    ]),
    shape("text", { x: LEFT - 18, y: 10 }, "%"),
    shape("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM + 38 }, "Labelled words"),
    shape("polygon", { points: [...path("high"), ...path("low").reverse()].join(" ") }),
    shape("polyline", { points: path("value").join(" ") }),
    ...points.flatMap((point) => [
      shape("circle", { cx: x(point), cy: y(point.score.value), r: 4 }),
      shape(
        "text",
        { x: x(point), y: y(point.score.value) - 10, class: "value" },
        percent(point.score.value),
      ),
      shape("text", { x: x(point), y: BOTTOM + 18 }, point.words.toLocaleString("en")),
    ]),
  ];
}

/** @param {{name: string, marks: number}} label */
function countRow({ name, marks }) {
  const bar = coloured(make("div", { className: "bar" }), name);
  bar.style.width = `${(100 * marks) / Math.max(1, ...state.labels.map((label) => label.marks))}%`;
  const onclick = () => {
    location.hash = "label";
    moreOf(name);
  };
  const more = make(
    "button",
    { className: "quiet", onclick, ariaLabel: `More of ${name}` },
    "Find more",
  );
  const cells = [marks.toLocaleString("en"), bar, more].map((cell) => make("td", {}, cell));
  return make("tr", {}, make("th", { scope: "row" }, make("bdi", {}, name)), ...cells);
}

export async function drawProgress() {
  say("totals", `${counted(state.accepted, "passage")} accepted, and ${state.skipped} skipped.`);
  draw("counts", state.labels, () => state.labels.map(countRow));
  const { curve, least, busy } = await ask("GET", "curve");
  draw("curve", curve, () => (curve ? chart(curve.points) : []));
  const few = `The curve needs ${least} passages that were drawn at random, with some marks. One passage in five is.`;
  say("verdict", curve?.verdict ?? (busy ? "Working it out…" : few));
  const { value, low, high } = curve?.points.at(-1).score ?? {};
  const score = `${curve?.measure} is ${percent(value)}, with a 95% interval from ${percent(low)} to ${percent(high)}`;
  const method = `by cross-validation on the ${curve?.drawn} passages that were drawn at random`;
  say("curve-note", curve ? `${score}, ${method}.${busy ? " Updating…" : ""}` : "");
}
