/** Starts the page, switches its views, and keeps asking the server where things stand. */

import { refresh, state, watchers } from "./api.js";
import { $, counted, report, say } from "./dom.js";
import { setUpLabel } from "./label.js";
import { drawModel } from "./model.js";
import { drawProgress } from "./progress.js";
import { drawReview } from "./review.js";

const POLL = 1000; // milliseconds

/** @type {Record<string, () => Promise<void>>} */
const VIEWS = {
  label: async () => {},
  review: drawReview,
  progress: drawProgress,
  model: drawModel,
};

const view = () => Object.keys(VIEWS).find((name) => `#${name}` === location.hash) ?? "label";

function drawHeader() {
  const name = state.file.split(/[\\/]/).at(-1) ?? "";
  const isLearning = state.busy.some((job) => ["learning", "teaching"].includes(job));
  const doing = isLearning ? "learning…" : state.busy.includes("reading") && "studying the texts…";
  say("file", name);
  say("status", [counted(state.accepted, "answer"), doing].filter(Boolean).join(" · "));
  say("faults", state.faults.map((fault) => `The model could not learn: ${fault}`).join("\n"));
  document.title = `${name} · hucrf label`;
  $("gone").hidden = true;
}

function switchView() {
  for (const name of Object.keys(VIEWS)) $(`${name}-view`).hidden = name !== view();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${view()}` ? "page" : null;
  }
  $("passage").focus({ preventScroll: true });
}

async function poll() {
  await refresh().catch(report);
  setTimeout(poll, POLL);
}

window.onhashchange = () => {
  say("problem", "");
  switchView();
  refresh().catch(report);
};
watchers.push(drawHeader, () => document.hidden || VIEWS[view()]().catch(report));
setUpLabel();
switchView();
poll();
