/** The row of intents, of which the passage may have one. */

import { intentNow, state, watchers } from "./api.js";
import { $, counted, draw, make } from "./dom.js";
import { openMenu, setUpAdding } from "./labels.js";
import { line, remember } from "./line.js";

const SHOWN = 12; // the commonest, besides the passage's own. The menu has them all.

/** The passage's, or "". */
export const intent = () => intentNow(line.current?.intent ?? "");

/** @param {string} name "" for none */
function choose(name) {
  if (line.current) Object.assign(line.current, { intent: name, guessed: false, edited: true });
  remember();
  drawIntents();
  $("passage").focus();
}

/** @param {string} name */
function button(name) {
  const onclick = () => choose(name === intent() ? "" : name);
  const chip = make("button", { className: "chip intent", onclick }, make("bdi", {}, name));
  chip.ariaPressed = String(name === intent());
  chip.classList.toggle("guess", name === intent() && Boolean(line.current?.guessed));
  return chip;
}

export function drawIntents() {
  const common = state.intents.toSorted((a, b) => b.marks - a.marks).slice(0, SHOWN);
  const shown = state.intents.filter((each) => common.includes(each) || each.name === intent());
  draw("intents", [shown, intent(), line.current?.guessed], () =>
    shown.map(({ name, marks }) => {
      const chip = button(name);
      chip.append(make("small", { title: counted(marks, "passage") }, marks.toLocaleString("en")));
      return chip;
    }),
  );
  $("find-intent").hidden = !state.intents.length;
}

export function findIntent() {
  const names = state.intents.map((each) => each.name);
  if (names.length)
    openMenu($("find-intent").getBoundingClientRect(), Boolean(intent()), { names, choose });
}

export function setUpIntents() {
  watchers.push(drawIntents);
  $("find-intent").onclick = findIntent;
  setUpAdding("add-intent", "intents", () => choose(state.intents.at(-1)?.name ?? ""));
}
