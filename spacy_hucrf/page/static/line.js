/** Which passage is shown when, and saving it. A reload finds this tab as it was. */

import { ask, nameNow, names, Refused, refresh } from "./api.js";

/**
 * @typedef {import("./api.js").Mark} Mark
 * @typedef {import("./api.js").Passage} Passage
 * @typedef {{passage: Passage, version: string | null, old: Passage | null}} Done
 */

const KEPT = 50; // answers that can be undone
const STORED = location.pathname;

export const line = {
  /** @type {Passage | null} */
  current: null,
  /** @type {Passage[]} Those that were put aside, with their marks. The last comes back first. */
  aside: [],
  /** @type {{title: string, keys: string[]} | null} What a search has found, and is yet to come. */
  found: null,
  /** @type {Passage | null} The earlier answer that is open, as it was. */
  reopened: null,
  /** @type {Done[]} */
  done: [],
};
Object.assign(line, JSON.parse(sessionStorage.getItem(STORED) ?? "{}"));

export function remember() {
  try {
    sessionStorage.setItem(STORED, JSON.stringify(line));
  } catch {
    sessionStorage.removeItem(STORED); // it is full, and must not bring back an older passage
  }
}

/** @param {Passage | null} passage */
function putAsideFor(passage) {
  if (line.current && !line.reopened) line.aside.push(line.current);
  line.aside = line.aside.filter((each) => each.key !== passage?.key);
  [line.current, line.reopened] = [passage, null];
}

/**
 * Find a passage, if none is shown.
 * @returns {Promise<boolean>} whether that is settled, or the server is still looking
 */
export async function advance() {
  while (!line.current && line.found?.keys.length) {
    /** @type {Passage} */
    const passage = await ask("GET", `passages/${line.found.keys[0]}`);
    line.found.keys.shift();
    const begun = line.aside.find((each) => each.key === passage.key);
    if (passage.version === null) putAsideFor(begun ?? passage);
  }
  if (line.current) return true;
  line.found = null;
  const { passage, spent } = line.aside.length
    ? { passage: line.aside.pop(), spent: false }
    : await ask("POST", "next");
  line.current = passage;
  return Boolean(passage || spent);
}

/**
 * @param {Passage} passage
 * @param {Mark[] | null} marks
 * @param {string[]} labels
 * @param {string | null} base
 * @returns {Promise<string>} the answer's version
 */
async function put({ key, intent }, marks, labels, base) {
  const listed = marks?.map((mark) => [mark.start, mark.end, mark.label]) ?? null;
  const { version } = await ask("PUT", `answers/${key}`, { marks: listed, labels, intent, base });
  refresh().catch(() => {}); // the next poll says so
  return version;
}

/**
 * If another tab has answered, the user is told, and may then try again to replace that.
 * @param {{version: string | null}} holder
 * @returns {(error: unknown) => never}
 */
const noting = (holder) => (error) => {
  if (error instanceof Refused && error.version !== undefined) holder.version = error.version;
  throw error;
};

/** @param {Mark[] | null} marks null to skip it */
export async function save(marks) {
  const passage = line.current;
  if (!passage) return;
  const replaces = passage.version !== null && passage.version !== line.reopened?.version;
  const old = replaces ? await ask("GET", `passages/${passage.key}`) : line.reopened;
  const version = await put(passage, marks, names(), passage.version).catch(noting(passage));
  line.done = [...line.done.slice(1 - KEPT), { passage, version, old }];
  line.current = line.reopened = null;
}

/** Take back the last answer, and show its passage as it was left. */
export async function takeBack() {
  const last = line.done.at(-1);
  if (!last) return;
  const { passage, old } = last;
  if (old) {
    const marks = old.skipped ? null : old.marks.filter((x) => !x.guess && nameNow(x.label));
    if (old.guessed) old.intent = "";
    old.version = await put(old, marks, old.labels, last.version).catch(noting(last));
    const earlier = line.done.slice(0, -1).findLast((each) => each.passage.key === old.key);
    if (earlier) earlier.version = old.version;
  } else {
    await ask("DELETE", `answers/${passage.key}`, { base: last.version }).catch(noting(last));
    await refresh();
  }
  line.done.pop();
  putAsideFor({ ...passage, version: old?.version ?? null });
  line.reopened = old;
}

/** @param {string} key */
export async function reopen(key) {
  /** @type {Passage} */
  const passage = await ask("GET", `passages/${key}`);
  putAsideFor(passage);
  line.reopened = structuredClone(passage);
}

/**
 * @param {string} title
 * @param {{words: string} | {label: string}} query
 */
export async function find(title, query) {
  const { keys } = await ask("GET", "passages", query);
  if (!keys.length) throw new Error(`${title}: none is left to label.`);
  if (line.found && !line.current?.edited) line.current = null;
  putAsideFor(null);
  line.found = { title, keys };
}

/** From a search or an earlier answer, back to the suggestions. */
export function leave() {
  if (!(line.reopened || line.found)) return;
  if (!line.reopened) line.found = null;
  if (line.reopened || !line.current?.edited) line.current = line.reopened = null;
}
