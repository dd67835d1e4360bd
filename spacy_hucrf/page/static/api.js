/** The server's requests, and its state as last heard. Offsets count code points, as Python does. */

/**
 * @typedef {{start: number, end: number, label: string, guess?: boolean}} Mark
 * @typedef {{key: string, text: string, marks: Mark[], place: string, version: string | null,
 *   skipped: boolean, drawn: boolean, labels: string[], intent: string}} Answer
 * @typedef {Answer & {tokens: [number, number][], before: string, after: string,
 *   guessed: boolean, edited?: boolean}} Passage guessed: whether its intent is the model's
 * @typedef {{running: boolean, steps: string[], step: string, log: string, fault: string,
 *   folder: string, made: Record<string, string>}} Build
 * @typedef {{name: string, marks: number}} Label
 * @typedef {{file: string, labels: Label[], former: Record<string, string>, nests: boolean,
 *   intents: Label[], formerIntents: Record<string, string>,
 *   accepted: number, skipped: number, revision: number, learned: number, busy: string[],
 *   faults: string[], build: Build}} State
 */

export class Gone extends Error {}

export class Refused extends Error {
  /** @param {{error: string, version?: string | null}} body */
  constructor(body) {
    super(body.error);
    /** Of the answer that another tab gave, if that is the reason. */
    this.version = body.version;
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Record<string, any>} [values]
 * @returns {Promise<any>}
 */
export async function ask(method, path, values = {}) {
  const headers = { "Content-Type": "application/json" };
  const sent =
    method === "GET"
      ? fetch(`api/${path}?${new URLSearchParams(values)}`, path === "state" ? patience() : {})
      : fetch(`api/${path}`, { method, headers, body: JSON.stringify(values) });
  const response = await sent.catch(() => null);
  // A server that has started again has another secret.
  if (!response || response.status === 403) throw new Gone();
  const body = await response.json().catch(() => ({ error: "The server failed. See its output." }));
  if (!response.ok) throw new Refused(body);
  return body;
}

const patience = () => ({ signal: AbortSignal.timeout(10_000) });

/** @type {State} */
export let state;

/** @type {((before: State | undefined) => void)[]} */
export const watchers = [];

export async function refresh() {
  /** @type {State} */
  const latest = await ask("GET", "state");
  if (state && latest.revision < state.revision) return;
  const before = state;
  state = latest;
  for (const watch of watchers) watch(before);
}

export const names = () => state.labels.map((label) => label.name);

/**
 * @param {string} name
 * @param {Label[]} labels
 * @param {Record<string, string>} former
 */
const now = (name, labels, former) =>
  labels.some((x) => x.name === name) ? name : (new Map(Object.entries(former)).get(name) ?? "");

/**
 * A label's name as it now is, or "" if it has been removed.
 * @param {string} name
 */
export const nameNow = (name) => now(name, state.labels, state.former);

/** @param {string} name */
export const intentNow = (name) => now(name, state.intents, state.formerIntents);
