/** Trying the model on typed text, and running the workflow. */

import { ask, refresh, state } from "./api.js";
import { $, draw, intentTag, make, marked, report, say } from "./dom.js";

const typed = $("typed", HTMLTextAreaElement);
const PAUSE = 200; // milliseconds without a key

let tried = "";
let timer = 0;

async function tryTyped() {
  const wanted = JSON.stringify([typed.value, state.learned, state.revision]);
  if (wanted === tried) return;
  tried = wanted;
  const { text, marks, intent } = await ask("POST", "try", { text: typed.value.toWellFormed() });
  if (wanted === tried) $("tried").replaceChildren(...marked(text, marks), ...intentTag(intent));
}

export async function drawModel() {
  const { running, steps, step, log, fault, folder, made } = state.build;
  const at = steps.indexOf(step);
  const working = at < 0 ? "Starting…" : `Step ${at + 1} of ${steps.length}: ${step}`;
  say("folder", folder);
  say("step", running ? working : fault || (made.Model ? "✓ Done" : ""));
  say("log", log);
  Object.assign($("steps"), { hidden: !running, max: steps.length, value: at + 0.5 });
  $("build", HTMLButtonElement).disabled = running;
  $("stop").hidden = !running;
  $("output").hidden = !log;
  draw("made", made, () =>
    Object.entries(made).flatMap(([name, path]) => [
      make("dt", {}, name),
      make("dd", {}, make("code", {}, path)),
    ]),
  );
  await tryTyped();
}

typed.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(() => tryTyped().catch(report), PAUSE);
};
$("build").onclick = () => ask("POST", "build").then(refresh).catch(report);
$("stop").onclick = () => ask("DELETE", "build").then(refresh).catch(report);
