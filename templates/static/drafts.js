// Keeps what a student has typed but not sent: in this tab at once, and on the server when they pause.

import { gettext } from "./i18n.js";
import { ask } from "./shared.js";

const PAUSE = 2000;
const RETRY = 10_000;
const TIME_LIMIT = 15_000;
const unsaved = new Map(); // By a card's id, since cards are replaced: the text, and the timer that will save it.

const page = crypto.getRandomValues(new Uint32Array(2)).join("-");
let serial = 0;

export const askSoon = (url, options) => ask(url, { ...options, signal: AbortSignal.timeout(TIME_LIMIT) });

// Posts are numbered, so that the server can tell one that was overtaken on the way.
export const post = (url, fields, options) =>
  askSoon(url, { method: "POST", body: new URLSearchParams({ ...fields, page, serial: ++serial }), ...options });

// A browser may deny storage to a frame. The server's copy then has to do.
function inTab(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

const key = (id) => `keymark draft ${document.getElementById(id).dataset.key}`;

// While an answer is on its way, the line says that instead.
export function report(id, words) {
  const line = document.querySelector(`#${id}:not([aria-busy="true"]) .draft`);
  if (line) line.textContent = words;
}

function saveSoon(id, text, wait) {
  clearTimeout(unsaved.get(id)?.timer);
  unsaved.set(id, { text, timer: setTimeout(save, wait, id) });
}

async function save(id) {
  const draft = unsaved.get(id);
  clearTimeout(draft.timer);
  const reply = await post(document.getElementById(id).dataset.draft, { text: draft.text }, { keepalive: document.hidden });
  if (unsaved.get(id) !== draft) return;
  if (reply.saved) {
    forget(id);
    return report(id, draft.text && gettext("Draft saved"));
  }
  const advice = reply.status < 500 && reply.error ? reply.error : gettext("Keep this tab open.");
  report(id, gettext("Draft not saved yet. %(advice)s", { advice }));
  saveSoon(id, draft.text, RETRY);
}

// For an answer that is being sent, which stays in the tab until the server is known to have it.
export function hold(id) {
  clearTimeout(unsaved.get(id)?.timer);
  unsaved.delete(id);
}

export function forget(id) {
  hold(id);
  inTab((storage) => storage.removeItem(key(id)));
}

export function keep(id, text, wait = PAUSE) {
  inTab((storage) => storage.setItem(key(id), text));
  report(id, "");
  saveSoon(id, text, wait);
}

// Puts back what this tab typed and the server may lack. True if the card has no box, and must be fetched to show it.
export async function restore(card) {
  const text = inTab((storage) => storage.getItem(key(card.id)));
  if (text === null) return false;
  const box = card.querySelector("textarea");
  if (box) box.value = text;
  keep(card.id, text);
  await save(card.id);
  return !box;
}

const saveAll = () => [...unsaved.keys()].forEach(save);
document.addEventListener("input", ({ target }) => target.matches(".question textarea") && keep(target.closest(".question").id, target.value));
document.addEventListener("visibilitychange", saveAll);
window.addEventListener("online", saveAll);
