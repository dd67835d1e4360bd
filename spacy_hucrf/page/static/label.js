/** The view in which passages are labelled: its buttons and its keys. */

import { names, state, watchers } from "./api.js";
import { $, counted, report, say } from "./dom.js";
import { Editor } from "./editor.js";
import { drawIntents, findIntent, setUpIntents } from "./intents.js";
import { activate, active, labelOfKey, openMenu, setUpLabels } from "./labels.js";
import * as order from "./line.js";

const { line } = order;
const WAIT = 100; // milliseconds, before the server is asked again for a passage

let isBusy = false;
/** Whether this passage's labels are chosen before their words, so a digit is for the next mark. */
let isArmed = false;

const editor = new Editor({
  changed: drawAround,
  clicked: () => openMenu(editor.box, true),
  drawn() {
    if (!active()) return $("add-label").querySelector("input")?.focus();
    editor.mark(active());
    if (isArmed) editor.deselect();
  },
});

/** @param {string} label "" to remove the selected marks */
function pick(label) {
  if (label && !editor.range) isArmed = true;
  if (label) activate(label);
  editor.mark(label);
  editor.deselect();
  $("passage").focus();
}

function drawAround() {
  const { current, found, reopened } = line;
  say("before", current?.before ?? "");
  say("after", current?.after ?? "");
  say("place", [current?.place, current?.drawn && "drawn at random"].filter(Boolean).join(" · "));
  const searching = found && `${found.title}: ${counted(found.keys.length + 1, "passage")} to go`;
  say("detour-text", reopened ? "You are editing an earlier answer." : (searching ?? ""));
  $("detour").hidden = !(reopened || found);
  $("accept", HTMLButtonElement).disabled = $("skip", HTMLButtonElement).disabled = !current;
  $("undo", HTMLButtonElement).disabled = !(editor.canUndo || line.done.length);
  drawIntents();
  order.remember();
}

/** @param {string} otherwise what to say if there is no passage */
function show(otherwise) {
  if (editor.passage !== line.current) {
    editor.open(line.current);
    isArmed = false;
  }
  $("passage").dataset.empty = line.current ? "" : otherwise;
  drawAround();
}

/**
 * Do something that may change the passage. One such thing runs at a time.
 * @param {() => unknown} action
 */
export async function act(action) {
  if (isBusy) return;
  isBusy = true;
  $("sheet").ariaBusy = "true";
  say("problem", "");
  try {
    await action();
    order.remember();
    while (!(await order.advance())) {
      if (state.faults.length && !state.busy.length) throw new Error("No passage was found.");
      show("Looking for a passage…");
      await new Promise((wake) => setTimeout(wake, WAIT));
    }
    show("No passage is left, except any junk. Review your answers, or build the model.");
  } catch (error) {
    report(error);
    show("Press Enter to go on.");
  } finally {
    isBusy = false;
    $("sheet").ariaBusy = "false";
    if (!document.querySelector("dialog[open]")) $("passage").focus({ preventScroll: true });
  }
}

/**
 * After an earlier answer, the user goes back to the list of them.
 * @param {() => unknown} action
 */
const thenBack = (action) =>
  act(async () => {
    const wasReopened = line.reopened;
    await action();
    if (wasReopened) location.hash = "review";
  });

/** @param {boolean} isAccepted */
const answer = (isAccepted) =>
  thenBack(async () => {
    if (!line.current) return;
    const old = line.reopened;
    const hadIntent = old?.intent && !old.guessed;
    const losesMarks = !isAccepted && (hadIntent || old?.marks.some((mark) => !mark.guess));
    if (losesMarks && !confirm("Skipping this passage removes its marks. Skip it?"))
      return order.leave();
    $("saved").textContent = "Not saved yet";
    await order.save(isAccepted ? editor.marks : null);
    $("saved").textContent = isAccepted ? "✓ Last answer saved" : "✓ Skipped";
  });

async function takeBack() {
  if (!line.done.length) return;
  await order.takeBack();
  $("saved").textContent = "Last answer taken back";
}

/** @param {string} label */
export const moreOf = (label) => act(() => order.find(`Likely to have ${label}`, { label }));

const actions = {
  accept: () => answer(true),
  skip: () => answer(false),
  undo: () => (editor.canUndo ? editor.undo() : act(takeBack)),
  more: () => active() && moreOf(active()),
  leave: () => thenBack(order.leave),
};

/** @type {Record<string, (event: KeyboardEvent) => unknown>} */
const KEYS = {
  enter: actions.accept,
  s: actions.skip,
  u: actions.undo,
  m: actions.more,
  i: findIntent,
  l: () => openMenu(editor.box, editor.selectedMarks.length > 0),
  "/": () => $("search").querySelector("input")?.select(),
  escape: () => (editor.range ? editor.deselect() : actions.leave()),
  delete: () => pick(""),
  backspace: () => pick(""),
  arrowleft: (event) => editor.move(-1, event.shiftKey),
  arrowright: (event) => editor.move(1, event.shiftKey),
  arrowup: () => editor.moveToMark(-1),
  arrowdown: () => editor.moveToMark(1),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {Element} */ (event.target);
  if ($("label-view").hidden || event.altKey || target.closest("dialog")) return;
  if (document.querySelector("dialog[open]")) return; // also if it has lost the focus
  if (target.matches("input")) return event.key === "Escape" ? $("passage").focus() : undefined;
  if (event.key === "Enter" && target.matches("button, a")) return;
  // On a keyboard without Latin letters, the key's place counts.
  const key = (
    /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "")
  ).toLowerCase();
  const label = labelOfKey(event);
  const withControl = key === "z" && !event.shiftKey ? actions.undo : undefined;
  const plain = label ? () => pick(label) : KEYS[key];
  const action = event.ctrlKey || event.metaKey ? withControl : plain;
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not answer passages that nobody has read.
  if (!isBusy && (!event.repeat || key.startsWith("arrow"))) action(event);
}

export function setUpLabel() {
  setUpLabels(pick);
  setUpIntents();
  for (const [id, action] of Object.entries(actions)) {
    $(id).onclick = (event) => {
      $("passage").focus(); // so that Enter accepts, and does not press the button again
      if (event.detail < 2 || id === "undo") action(); // a double click must not answer twice
    };
  }
  document.onkeydown = onKey;
  const search = $("search", HTMLFormElement);
  search.onsubmit = (event) => {
    event.preventDefault();
    const words = String(new FormData(search).get("words")).trim();
    if (words) act(() => order.find(`With “${words}”`, { words }));
  };
  watchers.push((before) => {
    if (!before) act(() => {});
    else if (String(names()) !== String(before.labels.map((label) => label.name))) editor.draw();
  });
}
