// The quiz editor.

import { add, fill, listOf, own, read } from "./records.js";
import { ask } from "./shared.js";

const form = document.getElementById("editor");
const questions = listOf(form, "questions");
const problem = document.getElementById("problem");
const ways = new WeakMap(); // What Keymark last proposed for a question.
const timers = new WeakMap();
let unsaved = form.dataset.added > 0;

const post = (url, body) => ask(url, { method: "POST", body: JSON.stringify(body) });
const part = (card, name) => card.querySelector(`.${name}`);

function questionOf(card) {
  const { id, source_id, draft_id, marks, ...rubric } = read(card);
  return { id, source_id, draft_id, marks, rubric };
}

function addQuestion({ rubric = {}, notes = [], version, ...rest } = {}) {
  const card = add(questions, { ...rubric, id: null, ...rest });
  if (!rubric.references?.length) add(listOf(card, "references"));
  part(card, "notes").replaceChildren(...notes.map((note) => Object.assign(document.createElement("p"), { textContent: note })));
  part(card, "version").textContent = version > 1 ? `Version ${version}` : "";
  card.querySelector("details.wrong").open = rubric.misconceptions?.length > 0;
  for (const details of card.querySelectorAll(".point-row details")) {
    details.open = [...details.querySelectorAll("[data-field]")].some((field) => field.value);
  }
  return card;
}

// Numbers the rows, and keeps one "any so many of" row for each group in use.
function tidy() {
  for (const list of form.querySelectorAll("[data-list]")) {
    [...list.children].forEach((row, place) => {
      for (const number of own(row, ".number")) number.textContent = place + 1;
      for (const each of own(row, ".not-first")) each.hidden = place === 0;
    });
  }
  for (const card of questions.children) {
    const { key_points, groups } = read(card);
    const used = [...new Set(key_points.map((point) => point.group).filter(Boolean))];
    const list = listOf(card, "groups");
    for (const row of [...list.children]) if (!used.includes(read(row).id)) row.remove();
    for (const id of used.filter((id) => !groups.some((group) => group.id === id))) add(list, { id, needed: 1 });
    for (const row of list.children) part(row, "group-name").textContent = read(row).id;
    const written = listOf(card, "key_points").children.length > 0;
    part(card, "proposal").hidden = written;
    part(card, "written").hidden = !written;
  }
}

async function propose(card) {
  const { references, key_points, groups, question } = read(card);
  const rubric = { references, key_points, groups, question };
  const signature = JSON.stringify(rubric);
  if (card.dataset.proposed === signature || !(references.length || key_points.length)) return;
  card.dataset.proposed = signature;
  const reply = await post(form.dataset.propose, { rubric });
  if (card.dataset.proposed !== signature) return;
  if (reply.error) {
    delete card.dataset.proposed;
    part(card, "ways").textContent = reply.error;
    return void ways.delete(card);
  }
  ways.set(card, reply.ways);
  if (key_points.length) {
    const rows = [...listOf(card, "key_points").children].filter((row) => read(row).text);
    return rows.forEach((row, place) => (part(row, "terms").innerHTML = reply.ways[0].html[place] ?? ""));
  }
  part(card, "ways").innerHTML = reply.ways
    .map(({ html, groups }) => {
      const choice = groups.length ? `<p class="muted">Any ${Number(groups[0].needed)} of these:</p>` : "";
      return `${choice}<ol>${html.map((point) => `<li>${point}</li>`).join("")}</ol>`;
    })
    .join('<p class="muted">Or, from the next model answer:</p>');
}

function proposeSoon(card) {
  clearTimeout(timers.get(card));
  timers.set(card, setTimeout(() => (card.proposing = propose(card)), 800));
}

// Tries that are still the other mode's default become this one's.
function followMode(mode) {
  const tries = form.querySelector("[data-field=tries]");
  const [usual, other] = mode === "practice" ? ["3", "1"] : ["1", "3"];
  if (tries.value === other) tries.value = usual;
}

function move(row, button, sibling, method) {
  row[sibling]?.[method](row);
  button.focus();
}

const ACTIONS = {
  add: (row, button) => add(listOf(row, button.dataset.to)).querySelector("textarea").focus(),
  "add-question": () => addQuestion().querySelector("textarea").focus(),
  up: (row, button) => move(row, button, "previousElementSibling", "before"),
  down: (row, button) => move(row, button, "nextElementSibling", "after"),
  remove(row) {
    const parent = row.parentElement.closest("[data-record]");
    const id = row.parentElement === questions && read(row).id;
    if (id && !confirm("Remove this question? Once you save, its marks no longer count for anyone.")) return;
    row.remove();
    parent.querySelector("textarea, input:not([type=hidden])").focus();
  },
  async "edit-points"(card) {
    await card.proposing;
    await propose(card);
    const list = listOf(card, "key_points");
    if (list.children.length) return;
    const [way] = ways.get(card) ?? [{ key_points: [{}], groups: [], html: [""] }];
    way.key_points.forEach((point, place) => {
      part(add(list, { ...point, group: point.group && "A" }), "terms").innerHTML = way.html[place];
    });
    for (const group of way.groups) add(listOf(card, "groups"), { ...group, id: "A" });
    tidy();
    list.querySelector("textarea").focus();
  },
  async trial(card, button) {
    const { questions: _, title, revision, ...rules } = read(form);
    const text = part(card, "trial-text").value;
    button.ariaBusy = "true";
    const reply = await post(form.dataset.trial, { ...rules, question: questionOf(card), text });
    button.ariaBusy = null;
    part(card, "trial-problem").textContent = reply.error ?? "";
    part(card, "trial-result").innerHTML = reply.html ?? "";
  },
};

form.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-action]");
  if (!button) return;
  const card = button.closest(".question-card");
  await ACTIONS[button.dataset.action](button.closest("[data-record]"), button);
  if (button.dataset.action === "trial") return;
  unsaved = true;
  tidy();
  if (card?.isConnected) proposeSoon(card);
});

form.addEventListener("input", ({ target }) => {
  if (!target.dataset.field) return;
  problem.textContent = "";
  unsaved = true;
  if (target.dataset.field === "mode") followMode(target.value);
  if (target.dataset.field === "group") tidy();
  const card = target.closest(".question-card");
  if (card) proposeSoon(card);
});

// A closed <details> would hide the browser's own complaint about a field.
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  problem.textContent = "";
  const reply = await post(location.pathname, { ...read(form), questions: [...questions.children].map(questionOf) });
  if (reply.error) {
    form.ariaBusy = null;
    return void (problem.textContent = reply.error);
  }
  unsaved = false;
  location.assign(reply.next);
});

window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

const { questions: saved, ...settings } = JSON.parse(form.dataset.quiz);
fill(form, settings);
for (const question of saved.length ? saved : [{}]) addQuestion(question);
tidy();
for (const card of questions.children) await (card.proposing = propose(card));
