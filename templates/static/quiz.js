// Sends a question's forms without a reload, and polls while an answer is being marked.
// A card is replaced only by a good reply, so nothing that goes wrong can lose what was typed.

import { forget, keep } from "./drafts.js";
import { ask, element, pause } from "./shared.js";

function spoken(card) {
  const outcome = card.querySelector(".outcome").cloneNode(true);
  outcome.querySelectorAll("[aria-hidden]").forEach((sign) => sign.remove());
  return outcome.textContent.replace(/\s+/g, " ").trim();
}

function show(card, reply) {
  const hadFocus = card.contains(document.activeElement);
  const fresh = element(reply.question);
  showLocalTimes(fresh);
  if (spoken(fresh) !== spoken(card)) document.getElementById("announcer").textContent = spoken(fresh);
  card.replaceWith(fresh);
  document.getElementById("total").innerHTML = reply.total;
  if (hadFocus) fresh.focus({ preventScroll: true });
  return fresh;
}

// Answers are marked in the order sent, so a page asks about one at a time, however many are waiting.
let polling = Promise.resolve();

function poll(card) {
  let due = Date.now() + Number(card.dataset.wait);
  const untilMarked = async () => {
    while (card.dataset.poll) {
      await pause(due - Date.now());
      const reply = await ask(card.dataset.poll);
      if (!reply.error) card = show(card, reply);
      else if (reply.status < 500) return void (card.querySelector(".problem").textContent = reply.error);
      due = Date.now() + Math.max(card.dataset.wait, reply.error ? 3000 : 0);
    }
  };
  polling = polling.then(untilMarked, untilMarked);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const card = form.closest(".question");
  if (!card) return;
  event.preventDefault();
  if (card.ariaBusy === "true") return;
  card.ariaBusy = "true";
  const reply = await ask(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  card.ariaBusy = null;
  card.querySelector(".problem").textContent = reply.error || reply.notice;
  if (reply.error || reply.notice) return;
  const typed = form.dataset.draft ? null : card.querySelector("textarea")?.value;
  if (form.dataset.draft) forget(form);
  const fresh = show(card, reply);
  const box = fresh.querySelector("textarea");
  if (typed && box && typed !== box.value) {
    box.value = typed;
    keep(box.form);
  }
  poll(fresh);
});

document.querySelectorAll(".question[data-poll]").forEach(poll);
