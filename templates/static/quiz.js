// Sends a question's forms without a reload, and polls while an answer is being marked.
// A card is replaced only by a good reply, so nothing that goes wrong can lose what was typed.

const OFFLINE = "Keymark cannot be reached. Your answer is still here: check your connection and try again.";

async function ask(url, options) {
  let reply;
  try {
    const response = await fetch(url, { ...options, headers: { "X-Requested-With": "fetch" } });
    if (response.status === 413) return { error: "That answer is far too long. Shorten it and send it again." };
    reply = { status: response.status, ...(await response.json()) };
  } catch {
    reply = { error: OFFLINE };
  }
  return reply;
}

function show(card, reply) {
  const hadFocus = card.contains(document.activeElement);
  const fresh = document.createRange().createContextualFragment(reply.question).firstElementChild;
  const outcome = fresh.querySelector(".outcome").textContent;
  if (outcome !== card.querySelector(".outcome").textContent) document.getElementById("announcer").textContent = outcome;
  card.replaceWith(fresh);
  document.getElementById("total").innerHTML = reply.total;
  if (hadFocus) fresh.focus({ preventScroll: true });
  return fresh;
}

async function poll(card) {
  for (let wait = 100; card.dataset.poll; wait = Math.min(wait * 1.5, 3000)) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    const reply = await ask(card.dataset.poll);
    if (!reply.error) card = show(card, reply);
    else if (reply.status < 500) return void (card.querySelector(".problem").textContent = reply.error);
  }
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
  if (reply.error) return void (card.querySelector(".problem").textContent = reply.error);
  const typed = form.elements.text ? null : card.querySelector("textarea")?.value;
  const fresh = show(card, reply);
  if (typed && fresh.querySelector("textarea")) fresh.querySelector("textarea").value = typed;
  poll(fresh);
});

document.querySelectorAll(".question[data-poll]").forEach(poll);
