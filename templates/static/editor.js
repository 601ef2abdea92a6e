// The quiz editor.

import { showPreviews } from "./formatting.js";
import { gettext } from "./i18n.js";
import { Reading } from "./reading.js";
import { add, fill, isSet, listOf, own, read } from "./records.js";
import { ask } from "./shared.js";

const GROUP_NAMES = ["A", "B", "C", "D"];
const form = document.getElementById("editor");
const questions = listOf(form, "questions");
const problem = document.getElementById("problem");
const readings = new WeakMap();
const glossaries = new WeakMap(); // The entries that each question came with.
let unsaved = form.dataset.added > 0;

const post = (url, body) => ask(url, { method: "POST", body: JSON.stringify(body) });
const part = (card, name) => card.querySelector(`.${name}`);

async function questionOf(card) {
  const reading = readings.get(card);
  if (reading.last) await reading.settled(); // It may hold corrections, which must follow the latest text.
  const { id, source_id, draft_id, marks, ...rubric } = read(card);
  return { id, source_id, draft_id, marks, rubric: { ...rubric, glossary: glossaries.get(card) }, reading: reading.last };
}

function addQuestion({ rubric = {}, notes = [], version, ...rest } = {}) {
  const card = add(questions, { ...rubric, id: null, ...rest });
  readings.set(card, new Reading(card, form.dataset.propose, rubric.derived?.length ? rubric : null));
  glossaries.set(card, rubric.glossary);
  showPreviews(card);
  if (!rubric.references?.length) add(listOf(card, "references"));
  part(card, "notes").replaceChildren(...notes.map((note) => Object.assign(document.createElement("p"), { textContent: note })));
  part(card, "version").textContent = version > 1 ? gettext("Version %(version)s", { version }) : "";
  openWhatIsSet(card);
  return card;
}

function openWhatIsSet(card) {
  for (const details of card.querySelectorAll("details")) details.open ||= [...details.querySelectorAll("[data-field]")].some(isSet);
}

// Every key point can join any group that the question has, whatever an import named it.
function offerGroups(card, used) {
  for (const select of card.querySelectorAll("select[data-field=group]")) {
    const offered = [...select.options].map((option) => option.value);
    for (const name of new Set([...used, ...GROUP_NAMES])) if (!offered.includes(name)) select.add(new Option(name, name));
  }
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
    offerGroups(card, used);
    const list = listOf(card, "groups");
    for (const row of [...list.children]) if (!used.includes(read(row).id)) row.remove();
    for (const id of used.filter((id) => !groups.some((group) => group.id === id))) add(list, { id, needed: 1 });
    for (const row of list.children) part(row, "group-name").textContent = read(row).id;
    const written = listOf(card, "key_points").children.length > 0;
    part(card, "proposal").hidden = written;
    part(card, "written").hidden = !written;
  }
  const present = [...questions.children].map((card) => Number(read(card).id));
  for (const row of form.querySelectorAll("[data-removed]")) row.hidden = present.includes(JSON.parse(row.dataset.removed).id);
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
    if (id && !confirm(gettext("Remove this question? Once you save, its marks no longer count for anyone."))) return;
    row.remove();
    parent.querySelector("textarea, input:not([type=hidden])").focus();
  },
  "bring-back"(_, button) {
    const card = addQuestion(JSON.parse(button.closest("[data-removed]").dataset.removed));
    card.querySelector("textarea").focus();
    readings.get(card).refresh();
  },
  "read-again": (card) => readings.get(card).afresh(),
  async "edit-points"(card) {
    const reading = readings.get(card);
    await reading.refresh();
    const list = listOf(card, "key_points");
    const ways = reading.terms.length ? reading.last?.derived : null;
    if (list.children.length) return;
    if (ways?.length > 1 && !confirm(gettext("You will edit the first model answer's key points, and only those will count."))) return;
    const [{ key_points, groups, ordered, all_or_nothing }] = ways ?? [{ key_points: [{}], groups: [] }];
    const names = new Map(groups.map(({ id }, place) => [id, GROUP_NAMES[place] ?? id]));
    fill(card, {
      key_points: key_points.map((point) => ({ ...point, group: names.get(point.group) })),
      groups: groups.map((group) => ({ ...group, id: names.get(group.id) })),
      ordered: ordered || null,
      all_or_nothing: all_or_nothing || null,
    });
    reading.showTerms();
    openWhatIsSet(card);
    tidy();
    list.querySelector("textarea").focus();
  },
  "drop-points"(card) {
    if (!confirm(gettext("Discard these key points, with their hints and rules?"))) return;
    listOf(card, "key_points").replaceChildren();
    tidy();
    readings.get(card).refresh();
    card.querySelector("[data-action=edit-points]").focus();
  },
  async trial(card, button) {
    const { questions: _, title, revision, editor_id, ...rules } = read(form);
    const text = part(card, "trial-text").value;
    button.ariaBusy = "true";
    const reply = await post(form.dataset.trial, { ...rules, question: await questionOf(card), text });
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
  if (card?.isConnected) readings.get(card).soon();
});

form.addEventListener("corrected", () => (unsaved = true));

form.addEventListener("input", ({ target }) => {
  if (!target.dataset.field) return;
  problem.textContent = "";
  unsaved = true;
  if (target.dataset.field === "mode") followMode(target.value);
  if (target.dataset.field === "group") tidy();
  const card = target.closest(".question-card");
  if (card) readings.get(card).soon();
});

// A closed <details> would hide the browser's own complaint about a field.
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  problem.textContent = "";
  const written = await Promise.all([...questions.children].map(questionOf));
  const reply = await post(location.pathname, { ...read(form), questions: written });
  if (reply.error) {
    form.ariaBusy = null;
    return void (problem.textContent = reply.error);
  }
  unsaved = false;
  location.replace(reply.next); // So that Back does not return to a form that has been sent.
});

window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

const { questions: saved, ...settings } = JSON.parse(form.dataset.quiz);
form.hidden = false; // Not before, or what was typed while this script loaded would be overwritten.
fill(form, settings);
for (const question of saved.length ? saved : [{}]) addQuestion(question);
tidy();
for (const card of questions.children) await readings.get(card).refresh();
