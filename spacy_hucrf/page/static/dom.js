/** Makes elements. Strings only ever become text nodes. */

import { Gone, names } from "./api.js";

/** @typedef {import("./api.js").Mark} Mark */

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [kind]
 * @returns {T}
 */
export function $(id, kind) {
  const found = document.getElementById(id);
  if (!found || (kind && !(found instanceof kind))) throw new Error(`The page has no #${id}`);
  return /** @type {any} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[K]>>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * An element with nothing to say is hidden. One that says the same keeps the user's selection.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
  $(id).hidden = !text;
}

/** @type {Map<string, string>} */
const drawn = new Map();

/**
 * Fill an element, unless it shows this data already. That keeps the focus where it is.
 * @param {string} id
 * @param {unknown} data
 * @param {() => Node[]} children
 */
export function draw(id, data, children) {
  if (drawn.get(id) === JSON.stringify(data)) return;
  drawn.set(id, JSON.stringify(data));
  $(id).replaceChildren(...children());
}

/** @param {unknown} error */
export function report(error) {
  if (error instanceof Gone) $("gone").hidden = false;
  else say("problem", error instanceof Error ? error.message : String(error));
}

/**
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const HUES = [255, 60, 150, 340, 200, 100, 300, 25, 175, 230];

/**
 * @template {HTMLElement} T
 * @param {T} element
 * @param {string} label
 */
export function coloured(element, label) {
  const at = names().indexOf(label);
  element.style.setProperty("--hue", String(HUES[at % 10] + 13 * Math.floor(at / 10)));
  return element;
}

/** @type {WeakMap<Element, Mark>} */
export const drawnMarks = new WeakMap();

/** Each comes before those that it holds. */
export const inOrder = (/** @type {Mark[]} */ marks) =>
  marks.toSorted((a, b) => a.start - b.start || b.end - a.end);

/**
 * Wrap pieces of a text in their marks. A mark that crosses another is drawn in two parts.
 * @param {{start: number, end: number, node: Node | string}[]} pieces
 * @param {Mark[]} marks in order
 * @returns {(Node | string)[]}
 */
export function wrapped(pieces, marks) {
  const nodes = [];
  for (let at = 0; at < pieces.length; ) {
    const mark = marks.find((x) => x.start <= pieces[at].start && pieces[at].end <= x.end);
    const held = mark ? pieces.slice(at).filter((piece) => piece.end <= mark.end) : [pieces[at]];
    at += held.length;
    if (!mark) {
      nodes.push(held[0].node);
      continue;
    }
    const within = wrapped(
      held,
      marks.filter((other) => other !== mark),
    );
    const name = make("bdi", { className: "name" }, mark.label);
    const element = make("mark", { className: mark.guess ? "guess" : "" }, ...within, name);
    drawnMarks.set(element, mark);
    nodes.push(coloured(element, mark.label));
  }
  return nodes;
}

/**
 * @param {string} text
 * @param {Mark[]} marks
 */
export function marked(text, marks) {
  const characters = [...text];
  const edges = new Set([characters.length, ...marks.flatMap((mark) => [mark.start, mark.end])]);
  const ends = [...edges].filter(Boolean).sort((a, b) => a - b);
  const pieces = ends.map((end, i) => {
    const start = ends[i - 1] ?? 0;
    return { start, end, node: characters.slice(start, end).join("") };
  });
  return wrapped(pieces, inOrder(marks));
}

/** @param {string} name */
export const intentTag = (name) => (name ? [make("bdi", { className: "chip intent" }, name)] : []);
