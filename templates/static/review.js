// The review form's keys and running mark. Keys work only while the focus is in the form and not in a text box.

import { ask } from "./shared.js";

const form = document.getElementById("decision");
const points = [...form.querySelectorAll(".verdict")];
const verdict = (point) => point.querySelector(":checked").value;

let asked = 0;

// Only the server scores. Of replies that cross, the one to the last question is shown.
async function addUp() {
  const turn = ++asked;
  const url = new URL(form.dataset.mark, location);
  for (const point of points) url.searchParams.set(point.querySelector("input").name, verdict(point));
  const mark = form.elements.marks.value || (await ask(url.href)).mark;
  if (turn === asked) form.elements.sum.value = mark ?? "–";
}

function choose(point, status) {
  point.querySelector(`[value=${status}]`).checked = true;
}

const KEYS = {
  a: () => points.forEach((point) => choose(point, "covered")),
  n: () => points.forEach((point) => verdict(point) !== "contradicted" && choose(point, "missing")),
  m: () => form.elements.marks.select(),
  c: () => form.elements.comment.focus(),
  r: () => form.querySelector("[data-fills]")?.focus(),
  t: () => form.elements.teach.click(),
  s: () => form.elements.skip?.click(),
};
const NEXT = { missing: "covered", contradicted: "covered", covered: "partly", partly: "missing" };
points.slice(0, 9).forEach((point, place) => (KEYS[place + 1] = () => choose(point, NEXT[verdict(point)])));

form.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.key === "Enter" && event.target === form) return form.requestSubmit(form.elements.save);
  if (event.key === "Escape") return form.focus();
  const act = KEYS[event.key.toLowerCase()];
  if (!act || event.target.matches("select, input:not([type=radio], [type=checkbox])")) return;
  event.preventDefault();
  act();
  addUp();
});

// A second Enter would only be told that the first had already marked these answers.
form.addEventListener("submit", (event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 3000);
});
form.addEventListener("input", addUp);
addUp();
form.focus({ preventScroll: true });
