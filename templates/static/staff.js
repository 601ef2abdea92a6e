// Small things on staff's pages: progress bars, parts that load later, and times in the browser's zone.

import { gettext } from "./i18n.js";
import { ask, element, pause, toLocal, toZoned } from "./shared.js";

async function follow(bar) {
  for (let reply = { running: true }; reply.running || !reply.status; ) {
    await pause(500);
    reply = await ask(bar.dataset.progress);
    if (reply.error) continue;
    Object.assign(bar.querySelector("progress"), { max: reply.total || 1, value: reply.done });
    bar.querySelector(".count").textContent = gettext("%(done)s of %(total)s", reply);
  }
  location.replace(location.pathname + location.search); // Not a reload, which could send a form again.
}
document.querySelectorAll("[data-progress]").forEach(follow);

async function refresh(part) {
  for (let wait = 300; part.dataset.refresh; wait = Math.min(wait * 1.5, 5000)) {
    await pause(wait);
    const reply = await ask(part.dataset.refresh);
    if (reply.error) return;
    const fresh = element(reply.html);
    if (fresh.dataset.refresh) continue;
    const ticked = new Set([...part.querySelectorAll(":checked")].map((box) => box.value));
    for (const box of fresh.querySelectorAll("[type=checkbox]")) box.checked = ticked.has(box.value);
    part.replaceChildren(...fresh.children);
    return;
  }
}
document.querySelectorAll("[data-refresh]").forEach(refresh);

for (const details of document.querySelectorAll("details[data-load]")) {
  details.addEventListener("toggle", async () => {
    if (!details.open || details.dataset.loaded) return;
    const place = details.querySelector(".loaded");
    place.textContent = gettext("Loading…");
    const reply = await ask(details.dataset.load);
    if (reply.error) return void (place.textContent = reply.error);
    place.innerHTML = reply.html;
    showLocalTimes(place);
    details.dataset.loaded = "yes";
  });
}

for (const field of document.querySelectorAll("input[data-zoned]")) {
  field.value = toLocal(field.dataset.zoned);
  field.form.addEventListener("formdata", ({ formData }) => formData.set(field.name, toZoned(field.value) ?? ""));
}

for (const box of document.querySelectorAll("[data-tick-all]")) {
  box.addEventListener("change", () => {
    for (const other of box.form.querySelectorAll(`[name=${box.dataset.tickAll}]`)) other.checked = box.checked;
  });
}

// Spares the wait for an upload that would be refused.
for (const field of document.querySelectorAll("input[data-limit]")) {
  field.addEventListener("change", () => {
    const over = field.files[0]?.size > field.dataset.limit;
    field.setCustomValidity(over ? gettext("That file is over %(limit)s MB. Split it up.", { limit: field.dataset.limit / 1e6 }) : "");
  });
}

for (const list of document.querySelectorAll("select[data-fills]")) {
  list.addEventListener("change", () => (list.form.elements[list.dataset.fills].value = list.value));
}

// The list of quizzes closes as a menu does.
const switcher = document.querySelector(".switcher");
if (switcher) {
  document.addEventListener("click", ({ target }) => switcher.contains(target) || (switcher.open = false));
  switcher.addEventListener("focusout", ({ relatedTarget: next }) => next && !switcher.contains(next) && (switcher.open = false));
  switcher.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    switcher.open = false;
    switcher.querySelector("summary").focus();
  });
}
