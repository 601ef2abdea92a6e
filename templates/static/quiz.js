// Sends a question's forms without a reload, and polls while an answer is being marked.
// Every reply from Keymark, a refusal too, brings the card as it now stands. Text that is not sent moves into it.

import { askSoon, forget, hold, keep, post, report, restore } from "./drafts.js";
import { gettext } from "./i18n.js";
import { element, pause } from "./shared.js";

const NO_REPLY = gettext(
  "Keymark cannot be reached, or did not reply in time. What you typed is still here: check your connection and " +
  "send it again. Sending the same answer twice uses only one try.",
);

const cardOf = (id) => document.getElementById(id);

function spoken(card) {
  const outcome = card.querySelector(".outcome").cloneNode(true);
  outcome.querySelectorAll("[aria-hidden]").forEach((sign) => sign.remove());
  return outcome.textContent.replace(/\s+/g, " ").trim();
}

// The box itself moves, with its caret. If the question takes no answer just now, it stays as a draft with no button.
function carry(box, fresh) {
  const next = fresh.querySelector("textarea");
  if (next) {
    next.form.querySelector(".draft").replaceWith(box.form.querySelector(".draft"));
    return next.replaceWith(box);
  }
  box.form.querySelector("label").textContent = gettext("Your draft, which has not been sent");
  box.form.querySelectorAll("button, .tries").forEach((each) => each.remove());
  fresh.querySelector(".unsent")?.remove();
  fresh.querySelector(".problem").before(box.form);
}

// `sent` is the text that the server has taken as an answer, if any.
function show(id, reply, sent) {
  const [card, fresh, focused] = [cardOf(id), element(reply.question), document.activeElement];
  const hadFocus = card.contains(focused);
  showLocalTimes(fresh);
  if (spoken(fresh) !== spoken(card)) document.getElementById("announcer").textContent = spoken(fresh);
  const [box, note] = [card.querySelector("textarea"), card.querySelector("[name=note]")];
  if (box && box.value !== sent && (sent !== undefined || box.value !== box.defaultValue)) {
    box.defaultValue = sent ?? box.defaultValue;
    carry(box, fresh);
  }
  const nextNote = fresh.querySelector("[name=note]");
  if (note?.value && nextNote) nextNote.closest("details").open = Boolean((nextNote.value = note.value));
  fresh.querySelector(".problem").textContent = card.querySelector(".problem").textContent;
  card.replaceWith(fresh);
  document.getElementById("total").innerHTML = reply.total;
  if (hadFocus) (focused.isConnected && focused === box ? box : fresh).focus({ preventScroll: true });
}

const tell = (id, words) => (cardOf(id).querySelector(".problem").textContent = words ?? "");

// Answers are marked in the order sent, so a page asks about one at a time, however many are waiting.
let polling = Promise.resolve();

function poll(id) {
  const wait = () => cardOf(id).dataset.wait;
  let due = Date.now() + Number(wait());
  const untilMarked = async () => {
    while (cardOf(id).dataset.poll) {
      await pause(due - Date.now());
      const reply = await askSoon(cardOf(id).dataset.poll);
      if (!reply.error) show(id, reply);
      else if (reply.status < 500) return tell(id, reply.error);
      due = Date.now() + Math.max(wait(), reply.error ? 3000 : 0);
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
  const { id } = card;
  const box = form.querySelector("textarea");
  const text = box?.value;
  if (box) hold(id);
  tell(id, "");
  report(id, gettext("Sending…"));
  card.ariaBusy = "true";
  const reply = await post(form.action, Object.fromEntries(new FormData(form)));
  card.ariaBusy = null;
  report(id, "");
  if (box && !reply.error && box.value === text) forget(id);
  else if (box) keep(id, box.value);
  if (reply.question) show(id, reply, reply.error ? undefined : text);
  tell(id, reply.status ? reply.error || reply.notice : NO_REPLY);
  poll(id);
});

document.querySelectorAll(".question").forEach(async (card) => {
  poll(card.id);
  if (!(await restore(card))) return;
  const reply = await askSoon(card.dataset.card);
  if (!reply.error) show(card.id, reply);
});
