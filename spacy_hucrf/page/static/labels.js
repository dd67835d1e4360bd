/** The row of labels, the menu of them, and the dialog that renames and removes them. */

import { ask, nameNow, names, refresh, state, watchers } from "./api.js";
import { $, coloured, counted, draw, make, report, say } from "./dom.js";

const menu = $("menu", HTMLDialogElement);
const filter = $("menu-filter", HTMLInputElement);
const editing = $("editing", HTMLDialogElement);

let chosen = "";
/** @type {(label: string) => void} */
let onPick = () => {};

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
  menu.close();
  onPick(label);
}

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
  $("no-labels").hidden = Boolean(active());
  $("more").hidden = $("edit-labels").hidden = !active();
}

function drawMenu() {
  const wanted = filter.value.trim().toLowerCase();
  const fitting = names().filter((name) => name.toLowerCase().includes(wanted));
  fitting.sort((a, b) => Number(b.toLowerCase() === wanted) - Number(a.toLowerCase() === wanted));
  $("menu-items").replaceChildren(...fitting.map(button));
}

/**
 * @param {DOMRect} box under which it opens
 * @param {boolean} canRemove
 */
export function openMenu(box, canRemove) {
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
  const label = filter.value ? undefined : labelOfKey(event);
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

/** @param {{old?: string, new?: string}} change */
async function change(change) {
  await ask("POST", "labels", change);
  await refresh();
}

/** @param {{old: string, new?: string}} wanted */
function edit(wanted) {
  say("editing-problem", "");
  return change(wanted).catch((error) =>
    say("editing-problem", error.message || "The server has gone."),
  );
}

/**
 * A row outlives a change of its name, so the focus and what is typed stay where they are.
 * @param {string} name
 */
function editingRow(name) {
  const input = make("input", { value: name, className: "grow", dir: "auto" });
  const remove = make("button", {}, "Remove");
  const row = make("div", { className: "row" }, input, remove);
  const describe = () => {
    name = nameNow(name);
    [input.ariaLabel, remove.ariaLabel] = [`Name of ${name}`, `Remove ${name}`];
    if (!name) row.remove();
  };
  input.onchange = () =>
    input.value !== name && edit({ old: name, new: input.value }).then(describe);
  input.onkeydown = (event) => {
    if (event.key === "Escape") input.value = name;
  };
  remove.onclick = () => {
    const marks = state.labels.find((label) => label.name === name)?.marks;
    const question = `Remove ${name} and its ${counted(marks ?? 0, "mark")}? This cannot be undone.`;
    if (!marks || confirm(question)) edit({ old: name }).then(describe);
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
    $("editing-rows").replaceChildren(...names().map(editingRow));
    say("editing-problem", "");
    editing.showModal();
  };
  $("editing-done").onclick = () => editing.close();
  editing.onclose = () => $("passage").focus();
  const form = $("add-label", HTMLFormElement);
  form.onsubmit = (event) => {
    event.preventDefault();
    say("problem", "");
    change({ new: String(new FormData(form).get("name")) }).then(() => {
      form.reset();
      pick(names().at(-1) ?? "");
    }, report);
  };
}
