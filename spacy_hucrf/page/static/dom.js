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

/**
 * @param {Mark} mark
 * @param {(Node | string)[]} words
 */
export function markOf({ label, guess }, ...words) {
  const name = make("bdi", { className: "name" }, label);
  return coloured(make("mark", { className: guess ? "guess" : "" }, ...words, name), label);
}

/**
 * @param {string} text
 * @param {Mark[]} marks in order
 */
export function marked(text, marks) {
  const characters = [...text];
  const part = (/** @type {number[]} */ ...range) => characters.slice(...range).join("");
  const parts = marks.flatMap((mark, i) => [
    part(marks[i - 1]?.end ?? 0, mark.start),
    markOf(mark, part(mark.start, mark.end)),
  ]);
  return [...parts, part(marks.at(-1)?.end ?? 0)];
}
