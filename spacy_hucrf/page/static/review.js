/** The list of answers. */

import { ask, names, state } from "./api.js";
import { $, counted, draw, intentTag, make, marked, report, say } from "./dom.js";
import { act } from "./label.js";
import { reopen } from "./line.js";

const PAGE = 50;
const form = $("filter", HTMLFormElement);
const select = /** @type {HTMLSelectElement} */ (form.querySelector("select"));

let most = PAGE;
let asked = 0;
let lastOpened = "";

/** @param {import("./api.js").Answer & {reason: string}} answer */
function row({ key, text, marks, reason, skipped, place, intent }) {
  const onclick = () =>
    act(async () => {
      await reopen(key);
      [lastOpened, location.hash] = [key, "label"];
    });
  const words = make("span", { className: "text", dir: "auto" }, ...marked(text, marks));
  const button = make("button", { id: `answer-${key}`, className: "answer card", onclick }, words);
  button.append(...intentTag(intent));
  if (reason) button.append(make("span", { className: "suspect" }, `Suspect. ${reason}`));
  button.append(make("small", {}, [skipped && "Skipped", place].filter(Boolean).join(" · ")));
  return make("li", {}, button);
}

export async function drawReview() {
  const chosen = select.value;
  if (String([...select.options].map((option) => option.value)) !== String(["", ...names()])) {
    select.replaceChildren(new Option("All labels", ""), ...names().map((x) => new Option(x, x)));
    select.value = names().includes(chosen) ? chosen : "";
  }
  const own = ++asked;
  const query = { ...Object.fromEntries(new FormData(form)), most };
  const { answers, total } = await ask("GET", "answers", query);
  if (own !== asked) return;
  const focused = lastOpened ? `answer-${lastOpened}` : document.activeElement?.id;
  draw("answers", [answers, names()], () => answers.map(row));
  if (focused?.startsWith("answer-"))
    document.getElementById(focused)?.focus({ preventScroll: !lastOpened });
  lastOpened = "";
  $("show-more").hidden = total <= most;
  const order = state.busy.includes("suspects")
    ? "Looking for slips…"
    : "Suspects come first, then the newest.";
  say(
    "review-note",
    total ? `${counted(total, "answer")}. Choose one to edit it. ${order}` : "No answers.",
  );
}

/** @param {number} n */
function showFirst(n) {
  most = n;
  drawReview().catch(report);
}

form.oninput = () => showFirst(PAGE);
form.onsubmit = (event) => event.preventDefault();
$("show-more").onclick = () => showFirst(most + PAGE);
