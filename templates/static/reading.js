// One question in the editor, as Keymark reads it: the parts of its model answers, and its key terms.

import { gettext } from "./i18n.js";
import { listOf, read } from "./records.js";
import { ask } from "./shared.js";

const TYPING_PAUSE = 800;

export class Reading {
  #card;
  #url;
  #timer;
  #shown; // The question that the page shows the reading of.
  #queue = Promise.resolve(); // Requests go one at a time, since each builds on the reply to the last.
  terms = []; // The first rubric's key points, as HTML.

  // `last` is the question as it was last read. The server decides how much of it still holds.
  constructor(card, url, last) {
    this.#card = card;
    this.#url = url;
    this.last = last;
    this.#part("ways").addEventListener("click", ({ target }) => this.#press(target.closest("button")));
  }

  #part = (name) => this.#card.querySelector(`.${name}`);
  #then = (step) => (this.#queue = this.#queue.then(step));

  soon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.refresh(), TYPING_PAUSE);
  }

  refresh() {
    clearTimeout(this.#timer);
    this.#timer = null;
    return this.#then(() => this.#request());
  }

  // Resolves once `last` has caught up with what has been typed and pressed.
  settled = () => (this.#timer ? this.refresh() : this.#queue);

  afresh() {
    this.#then(() => (this.last = this.#shown = null));
    return this.refresh();
  }

  async #press(button) {
    if (!button) return;
    const reference = Number(button.closest(".reading").dataset.reference);
    const { role, clear } = button.dataset;
    const part = Number(button.closest("[data-part]")?.dataset.part ?? 0);
    const text = this.last.references[reference].text;
    this.#card.dispatchEvent(new Event("corrected", { bubbles: true }));
    await this.settled();
    await this.#then(() => {
      if (!this.#shown || this.last.references[reference]?.text !== text) return; // Its parts have changed meanwhile.
      if (clear) this.last.derived[reference][clear] = false;
      this.#shown = null;
      return this.#request(role && { reference, part, role });
    });
    if (document.activeElement !== document.body) return;
    this.#button(`[data-reference="${reference}"] [data-part="${part}"] [aria-pressed=true]`)?.focus();
  }

  #button = (selector) => this.#part("ways").querySelector(selector);

  async #request(correction) {
    const { references, key_points, groups, question, language } = read(this.#card);
    const rubric = { references, key_points, groups, question, language };
    const signature = JSON.stringify(rubric);
    if (signature === this.#shown) return;
    const reply = references.length || key_points.length ? await this.#ask({ rubric, correction, reading: this.last }) : {};
    this.#part("reading-problem").textContent = reply.error ?? "";
    this.#shown = reply.error && !correction ? null : signature;
    if (reply.error && correction) return;
    this.terms = reply.terms ?? [];
    this.#card.querySelector("[data-field=language]").options[0].text = reply.language ? gettext("Automatic: %(language)s", reply) : gettext("Automatic");
    for (const text of this.#card.querySelectorAll(":is(textarea, input, .preview .prompt, .terms)[dir]")) Object.assign(text, reply.attributes);
    this.last = reply.reading ?? this.last;
    this.#draw(reply.html ?? "");
    if (signature === JSON.stringify({ ...rubric, key_points: read(this.#card).key_points })) this.showTerms();
  }

  async #ask(body) {
    this.#part("ways").ariaBusy = "true";
    const reply = await ask(this.#url, { method: "POST", body: JSON.stringify(body) });
    this.#part("ways").ariaBusy = null;
    return reply;
  }

  // The focus stays on the button that had it.
  #draw(html) {
    const focused = this.#button(":focus[data-role]");
    const within = (name) => `[data-${name}="${focused.closest(`[data-${name}]`).dataset[name]}"]`;
    const selector = focused && ["reference", "part", "role"].map(within).join(" ");
    this.#part("ways").innerHTML = html;
    if (selector) this.#button(selector)?.focus();
  }

  showTerms() {
    const rows = [...listOf(this.#card, "key_points").children].filter((row) => read(row).text);
    rows.forEach((row, place) => (row.querySelector(".terms").innerHTML = this.terms[place] ?? ""));
  }
}
