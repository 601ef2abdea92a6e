// Keeps what a student has typed but not sent: in this tab at once, and on the server when they pause.

import { ask } from "./shared.js";

const PAUSE = 2000;
const RETRY = 10_000;
const unsaved = new Map(); // A form, and the timer that will save it.

// A browser may deny storage to a frame. The server's copy then has to do.
function inTab(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

const key = (form) => `keymark draft ${form.dataset.key} ${form.dataset.answers}`;

function saveSoon(form, wait = PAUSE) {
  clearTimeout(unsaved.get(form));
  unsaved.set(form, setTimeout(save, wait, form));
}

async function save(form) {
  clearTimeout(unsaved.get(form));
  unsaved.delete(form);
  if (!form.isConnected) return;
  const text = form.elements.text.value;
  const body = new URLSearchParams({ text, answers: form.dataset.answers });
  const reply = await ask(form.dataset.draft, { method: "POST", body, keepalive: document.hidden });
  if (text !== form.elements.text.value) return;
  form.querySelector(".draft").textContent = reply.error ? "Draft not saved yet. Keep this tab open." : "Draft saved";
  if (!reply.error) forget(form);
  else saveSoon(form, RETRY);
}

export const forget = (form) => inTab((storage) => storage.removeItem(key(form)));

export function keep(form) {
  inTab((storage) => storage.setItem(key(form), form.elements.text.value));
  form.querySelector(".draft").textContent = "";
  saveSoon(form);
}

for (const form of document.querySelectorAll("form[data-draft]")) {
  const text = inTab((storage) => storage.getItem(key(form)));
  if (text === null) continue;
  form.elements.text.value = text;
  saveSoon(form);
}

const saveAll = () => [...unsaved.keys()].forEach(save);
document.addEventListener("input", ({ target }) => target.form?.dataset.draft && keep(target.form));
document.addEventListener("visibilitychange", saveAll);
window.addEventListener("online", saveAll);
