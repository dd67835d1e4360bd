/** One passage on the screen: its marks, its cursor, and what the pointer does to them. */

import { nameNow, state } from "./api.js";
import { $, drawnMarks, inOrder, make, wrapped } from "./dom.js";

/**
 * @typedef {import("./api.js").Mark} Mark
 * @typedef {import("./api.js").Passage} Passage
 */

const DRAG = 4; // pixels

/**
 * Tokens that share an emoji or an accented letter become one, unless a mark parts them.
 * @param {Passage} passage
 */
function wholeTokens({ text, tokens, marks }) {
  const edges = new Set(marks.flatMap((mark) => [mark.start, mark.end]));
  let at = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    edges.add(at);
    at += [...segment].length;
  }
  /** @type {{start: number, end: number}[]} */
  const whole = [];
  for (const [start, end] of tokens) {
    const last = whole.at(-1);
    if (last?.end === start && !edges.has(start)) last.end = end;
    else whole.push({ start, end });
  }
  return whole;
}

/**
 * @param {{start: number, end: number}} a
 * @param {{start: number, end: number}} b
 */
const isAlike = (a, b) => a.start === b.start && a.end === b.end;

export class Editor {
  /** @type {Passage | null} */
  passage = null;
  /** @type {Mark[][]} */
  #earlier = [];
  /** @type {{start: number, end: number}[]} */
  #tokens = [];
  /** @type {HTMLElement[]} */
  #words = [];
  /** The tokens at which the selection began and ends. -1 if there is none. */
  #anchor = -1;
  #cursor = -1;
  /** @type {PointerEvent | null} */
  #pressed = null;
  #isDragged = false;
  #element = $("passage");

  /** @param {{changed: () => void, drawn: () => void, clicked: () => void}} on */
  constructor(on) {
    this.on = on;
    this.#element.onpointerdown = (event) => {
      if (event.button || !this.passage) return;
      [this.#pressed, this.#isDragged] = [event, false];
      this.#element.setPointerCapture(event.pointerId);
    };
    this.#element.onpointermove = (event) => {
      const from = this.#pressed;
      if (!from) return;
      this.#isDragged ||= Math.hypot(event.x - from.x, event.y - from.y) > DRAG;
      if (this.#isDragged) this.select(this.#nearest(from), this.#nearest(event));
    };
    this.#element.onpointercancel = () => {
      this.#pressed = null;
    };
    this.#element.onclick = (event) => {
      if (!this.#pressed) return;
      this.#pressed = null;
      if (this.#isDragged) return on.drawn();
      const element = document.elementFromPoint(event.x, event.y)?.closest("mark");
      const mark = element && drawnMarks.get(element);
      if (mark) this.#selectMark(mark);
      else this.select(this.#nearest(event));
      if (mark) on.clicked();
      else if (event.detail === 2) on.drawn();
    };
  }

  /** @param {Passage | null} passage */
  open(passage) {
    [this.passage, this.#earlier, this.#anchor, this.#cursor] = [passage, [], -1, -1];
    this.#tokens = passage ? wholeTokens(passage) : [];
    this.draw();
  }

  /** In order, with their labels as they now are. */
  get marks() {
    const named = (this.passage?.marks ?? []).map((x) => ({ ...x, label: nameNow(x.label) }));
    return inOrder(named.filter((mark) => mark.label));
  }

  /** The selected characters, if there are any. */
  get range() {
    if (this.#anchor < 0) return null;
    const [first, last] = [this.#anchor, this.#cursor].sort((a, b) => a - b);
    return { start: this.#tokens[first].start, end: this.#tokens[last].end };
  }

  /** Those that it touches. Where marks may overlap, only the one that it fits best. */
  get selectedMarks() {
    const range = this.range;
    const touched = this.marks.filter((x) => range && x.start < range.end && range.start < x.end);
    if (!(range && state.nests)) return touched;
    const misfit = (/** @type {Mark} */ x) =>
      Math.abs(x.start - range.start) + Math.abs(x.end - range.end);
    return touched.toSorted((a, b) => misfit(a) - misfit(b)).slice(0, 1);
  }

  /** Where the selection begins on the screen. */
  get box() {
    return (this.#words[this.#anchor] ?? this.#element).getBoundingClientRect();
  }

  draw() {
    const characters = [...(this.passage?.text ?? "")];
    const part = (/** @type {number[]} */ ...range) => characters.slice(...range).join("");
    this.#words = this.#tokens.map((x) =>
      make("span", { className: "word" }, part(x.start, x.end)),
    );
    const pieces = this.#tokens.flatMap((token, i) => {
      const start = this.#tokens[i - 1]?.end ?? 0;
      const gap = { start, end: token.start, node: part(start, token.start) };
      return [...(gap.node ? [gap] : []), { ...token, node: this.#words[i] }];
    });
    this.#element.replaceChildren(...wrapped(pieces, this.marks));
    this.select(this.#anchor, this.#cursor);
  }

  /**
   * @param {number} anchor
   * @param {number} [cursor]
   */
  select(anchor, cursor = anchor) {
    [this.#anchor, this.#cursor] = [anchor, cursor];
    const isIn = (/** @type {number} */ i) => anchor >= 0 && (i - anchor) * (i - cursor) <= 0;
    for (const [i, word] of this.#words.entries()) word.classList.toggle("selected", isIn(i));
    if (anchor >= 0) this.#words[cursor].scrollIntoView({ block: "nearest" });
    const words = this.#words.filter((_, i) => isIn(i)).map((word) => word.textContent);
    $("spoken").textContent = [...words, ...this.selectedMarks.map((x) => x.label)].join(" ");
  }

  /** With no selection, the cursor stays for the next arrow key. */
  deselect() {
    this.select(-1, this.#cursor);
  }

  /**
   * @param {number} right 1 or -1, on the screen
   * @param {boolean} extend
   */
  move(right, extend) {
    const step = getComputedStyle(this.#element).direction === "rtl" ? -right : right;
    const last = this.#tokens.length - 1;
    const to =
      this.#cursor < 0 && step < 0 ? last : Math.min(Math.max(this.#cursor + step, 0), last);
    this.select(extend && this.#anchor >= 0 ? this.#anchor : to, to);
  }

  /** @param {number} step 1 for the next mark, or -1 */
  moveToMark(step) {
    const marks = step > 0 ? this.marks : this.marks.reverse();
    const [from] = this.selectedMarks;
    const at = this.#tokens[this.#cursor]?.start ?? -1;
    const mark = from
      ? marks[marks.findLastIndex((x) => isAlike(x, from)) + 1]
      : marks.find((x) => (x.start - at) * step > 0);
    if (marks.length) this.#selectMark(mark ?? marks[0]);
  }

  /** @param {Mark} mark */
  #selectMark(mark) {
    const first = this.#tokens.findIndex((token) => token.end > mark.start);
    this.select(
      first,
      this.#tokens.findLastIndex((token) => token.start < mark.end),
    );
  }

  /**
   * Mark the selection in place of the `selectedMarks`. With "", only remove those.
   * Where marks may overlap, a new one replaces only a mark on the very same words.
   * @param {string} label
   */
  mark(label) {
    const range = this.range;
    if (!(this.passage && range && (label || this.selectedMarks.length))) return;
    this.#earlier.push(this.passage.marks);
    const gone = state.nests && label ? [range] : this.selectedMarks;
    const apart = this.marks.filter((mark) => !gone.some((other) => isAlike(mark, other)));
    this.#set([...apart, ...(label ? [{ ...range, label }] : [])]);
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  undo() {
    this.#set(this.#earlier.pop() ?? this.marks);
  }

  /** @param {Mark[]} marks */
  #set(marks) {
    if (this.passage) Object.assign(this.passage, { marks, edited: true });
    this.draw();
    this.on.changed();
  }

  /** @param {{x: number, y: number}} point */
  #nearest({ x, y }) {
    const distance = (/** @type {DOMRect} */ box) =>
      Math.max(box.left - x, x - box.right, 0) + 1000 * Math.max(box.top - y, y - box.bottom, 0);
    const distances = this.#words.map((word) =>
      Math.min(...[...word.getClientRects()].map(distance)),
    );
    return distances.indexOf(Math.min(...distances));
  }
}
