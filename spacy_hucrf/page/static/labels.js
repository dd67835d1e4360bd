/** The row of labels, the menu of them, and the dialog that renames and removes them. */

import { ask, intentNow, nameNow, names, refresh, state, watchers } from "./api.js";
import { $, coloured, counted, draw, make, report, say } from "./dom.js";

const menu = $("menu", HTMLDialogElement);
const filter = $("menu-filter", HTMLInputElement);
const editing = $("editing", HTMLDialogElement);

let chosen = "";
/** @type {(label: string) => void} */
let onPick = () => {};
/** @type {{names: string[], choose: (name: string) => void} | undefined} In place of the labels */
let listed;

/** The label that the next mark gets. */
export const active = () => nameNow(chosen) || (names()[0] ?? "");

/** @param {string} label */
export function activate(label) {
  chosen = label;
  drawRow();
}

/**
 * The label of a digit's key. On some keyboards, that key gives another character.
 * @param {KeyboardEvent} event
 */
export function labelOfKey({ key, code }) {
  const digit = /^\d$/.exec(key)?.[0] ?? (key === "/" ? "" : /^Digit(\d)$/.exec(code)?.[1]);
  return digit ? names()[(Number(digit) + 9) % 10] : undefined;
}

/** @param {string} label */
function button(label) {
  const at = names().indexOf(label);
  const key = at < 10 ? [make("kbd", {}, String((at + 1) % 10))] : [];
  const onclick = () => pick(label);
  const made = make("button", { className: "chip", onclick }, ...key, make("bdi", {}, label));
  return coloured(made, label);
}

/** @param {string} label "" to remove the mark */
function pick(label) {
  const choose = (menu.open && listed?.choose) || onPick;
  menu.close();
  choose(label);
}

/** @param {string} name */
const plainButton = (name) =>
  make("button", { className: "chip intent", onclick: () => pick(name) }, make("bdi", {}, name));

function drawRow() {
  draw("labels", [state.labels, active()], () =>
    state.labels.map(({ name, marks }) => {
      const chip = button(name);
      chip.append(make("small", { title: counted(marks, "mark") }, marks.toLocaleString("en")));
      chip.ariaPressed = String(name === active());
      return chip;
    }),
  );
  $("more-of").textContent = active();
  $("more").hidden = !active();
  $("edit-labels").hidden = !(active() || state.intents.length);
  $("no-labels").hidden = !$("edit-labels").hidden;
}

function drawMenu() {
  const wanted = filter.value.trim().toLowerCase();
  const fitting = (listed?.names ?? names()).filter((name) => name.toLowerCase().includes(wanted));
  fitting.sort((a, b) => Number(b.toLowerCase() === wanted) - Number(a.toLowerCase() === wanted));
  $("menu-items").replaceChildren(...fitting.map(listed ? plainButton : button));
}

/**
 * @param {DOMRect} box under which it opens
 * @param {boolean} canRemove
 * @param {typeof listed} [intents]
 */
export function openMenu(box, canRemove, intents) {
  listed = intents;
  filter.placeholder = filter.ariaLabel = intents ? "Find an intent" : "Find a label";
  $("menu-removed").textContent = intents ? "intent" : "mark";
  filter.value = "";
  $("menu-remove").hidden = !canRemove;
  drawMenu();
  menu.showModal();
  const within = (/** @type {number} */ at, /** @type {number} */ most) =>
    `${Math.max(8, Math.min(at, most - 8))}px`;
  menu.style.left = within(box.left, innerWidth - menu.offsetWidth);
  menu.style.top = within(box.bottom + 10, innerHeight - menu.offsetHeight);
}

/** @param {KeyboardEvent} event */
function onMenuKey(event) {
  const buttons = [...menu.querySelectorAll("button")].filter((each) => !each.hidden);
  const at = buttons.indexOf(/** @type {HTMLButtonElement} */ (event.target));
  const label = filter.value || listed ? undefined : labelOfKey(event);
  if (label) pick(label);
  else if (!filter.value && !event.repeat && ["Delete", "Backspace"].includes(event.key)) pick("");
  else if (event.key === "ArrowDown") buttons[(at + 1) % buttons.length]?.focus();
  else if (event.key === "ArrowUp") buttons.at(Math.max(at, 0) - 1)?.focus();
  else if (event.key === "Enter" && at < 0 && !event.isComposing) {
    if (filter.value) $("menu-items").querySelector("button")?.click();
    else menu.close();
  } else return;
  event.preventDefault();
  event.stopPropagation();
}

/**
 * @param {"labels" | "intents"} kind
 * @param {{old?: string, new?: string}} wanted
 */
async function change(kind, wanted) {
  await ask("POST", kind, wanted);
  await refresh();
}

/**
 * @param {string} id of the form that takes a new name
 * @param {"labels" | "intents"} kind
 * @param {() => void} onAdded
 */
export function setUpAdding(id, kind, onAdded) {
  const form = $(id, HTMLFormElement);
  form.onsubmit = (event) => {
    event.preventDefault();
    say("problem", "");
    change(kind, { new: String(new FormData(form).get("name")) }).then(() => {
      form.reset();
      onAdded();
    }, report);
  };
}

/**
 * @param {"labels" | "intents"} kind
 * @param {{old: string, new?: string}} wanted
 */
function edit(kind, wanted) {
  say("editing-problem", "");
  return change(kind, wanted).catch((error) =>
    say("editing-problem", error.message || "The server has gone."),
  );
}

/**
 * A row outlives a change of its name, so the focus and what is typed stay where they are.
 * @param {"labels" | "intents"} kind
 * @param {string} name
 */
function editingRow(kind, name) {
  const input = make("input", { value: name, className: "grow", dir: "auto" });
  const remove = make("button", {}, "Remove");
  const row = make("div", { className: "row" }, input, remove);
  const describe = () => {
    name = (kind === "labels" ? nameNow : intentNow)(name);
    [input.ariaLabel, remove.ariaLabel] = [`Name of ${name}`, `Remove ${name}`];
    if (!name) row.remove();
  };
  input.onchange = () =>
    input.value !== name && edit(kind, { old: name, new: input.value }).then(describe);
  input.onkeydown = (event) => {
    if (event.key === "Escape") input.value = name;
  };
  remove.onclick = () => {
    const marks = state[kind].find((label) => label.name === name)?.marks;
    const question = `Remove ${name} and its ${counted(marks ?? 0, "mark")}? This cannot be undone.`;
    if (!marks || confirm(question)) edit(kind, { old: name }).then(describe);
  };
  describe();
  return row;
}

/** @param {typeof onPick} picked */
export function setUpLabels(picked) {
  onPick = picked;
  watchers.push(drawRow);
  filter.oninput = drawMenu;
  menu.onkeydown = onMenuKey;
  menu.onclick = (event) => event.target === menu && event.detail < 2 && menu.close();
  $("menu-remove").onclick = () => pick("");
  $("edit-labels").onclick = () => {
    $("editing-rows").replaceChildren(
      ...names().map((name) => editingRow("labels", name)),
      ...(state.intents.length ? [make("h2", {}, "Intents")] : []),
      ...state.intents.map(({ name }) => editingRow("intents", name)),
    );
    say("editing-problem", "");
    editing.showModal();
  };
  $("editing-done").onclick = () => editing.close();
  editing.onclose = () => $("passage").focus();
  setUpAdding("add-label", "labels", () => pick(names().at(-1) ?? ""));
}
