// The editor's boxes that take formatting: a preview under each, and pictures by upload, paste or drop.

import { gettext } from "./i18n.js";
import { ask } from "./shared.js";

const form = document.getElementById("editor");
const TYPING_PAUSE = 400;
const HAS_MARKUP = /\\[([]|\$\$|[`*|]|\]\(|<(u|sub|sup)>|^\s*(-|\d+\.) /m;
const PICTURE = /!\[((?:[^[\]\\]|\\.)*)\]\((picture:[0-9a-f]{20})\)/g;
const TOO_LARGE = { error: gettext("That picture is over %(limit)s MB. Scale it down.", { limit: form.dataset.maxBytes / 1e6 }) };
const timers = new WeakMap();

const part = (box, name) => box.closest(".formatted-field").querySelector(`.${name}`);
const changed = (box) => box.dispatchEvent(new Event("input", { bubbles: true }));

// Each picture's description has a box of its own, which edits the text.
function listDescriptions(box) {
  const list = part(box, "descriptions");
  const pictures = [...box.value.matchAll(PICTURE)];
  while (list.children.length > pictures.length) list.lastElementChild.remove();
  while (list.children.length < pictures.length) list.append(document.getElementById("description").content.cloneNode(true));
  pictures.forEach(([, description], place) => {
    const row = list.children[place];
    const input = row.querySelector("input");
    row.querySelector(".which").textContent = pictures.length > 1 ? gettext("picture %(number)s", { number: place + 1 }) : gettext("the picture");
    if (input !== document.activeElement) input.value = description.replace(/\\(.)/g, "$1");
  });
}

function rewritePicture(row, rewrite) {
  const box = row.closest(".formatted-field").querySelector("textarea");
  const wanted = [...row.parentElement.children].indexOf(row);
  let place = 0;
  box.value = box.value.replace(PICTURE, (whole, _, address) => (place++ === wanted ? rewrite(address) : whole));
  changed(box);
  return box;
}

async function preview(box) {
  const text = box.value;
  const reply = HAS_MARKUP.test(text) ? await ask(form.dataset.preview, { method: "POST", body: new URLSearchParams({ text }) }) : {};
  if (text !== box.value) return;
  part(box, "preview").hidden = !reply.html;
  part(box, "prompt").innerHTML = reply.html ?? "";
}

export function showPreviews(within) {
  for (const box of within.querySelectorAll(".formatted-field textarea")) {
    listDescriptions(box);
    preview(box);
  }
}

async function addPictures(box, files) {
  const status = part(box, "picture-problem");
  status.textContent = "";
  for (const file of files) {
    const body = new FormData();
    body.set("file", file);
    box.ariaBusy = "true";
    const reply = file.size > form.dataset.maxBytes ? TOO_LARGE : await ask(form.dataset.pictures, { method: "POST", body });
    box.ariaBusy = null;
    if (!reply.address) return void (status.textContent = reply.error);
    const [before, after] = [box.value.slice(0, box.selectionEnd).trimEnd(), box.value.slice(box.selectionEnd).trimStart()];
    const added = `${before && `${before}\n\n`}![](${reply.address})\n\n`;
    box.value = after ? added + after : added.trimEnd();
    box.selectionStart = box.selectionEnd = added.length;
    changed(box);
  }
  [...part(box, "descriptions").querySelectorAll("input")].find((input) => !input.value)?.focus();
}

form.addEventListener("input", ({ target }) => {
  if (target.matches(".descriptions input")) {
    const description = target.value.replace(/[[\]\\]/g, "\\$&");
    rewritePicture(target.closest(".description"), (address) => `![${description}](${address})`);
  } else if (target.matches(".formatted-field textarea")) {
    listDescriptions(target);
    clearTimeout(timers.get(target));
    timers.set(target, setTimeout(() => preview(target), TYPING_PAUSE));
  }
});

form.addEventListener("click", ({ target }) => {
  if (target.matches(".add-picture")) part(target, "picture-file").click();
  if (target.matches(".remove-picture")) rewritePicture(target.closest(".description"), () => "").focus();
});

form.addEventListener("change", async ({ target }) => {
  if (!target.matches(".picture-file")) return;
  await addPictures(target.closest(".formatted-field").querySelector("textarea"), [...target.files]);
  target.value = "";
});

// Word and Excel put a picture of the copied text on the clipboard too. There the text is what was meant.
for (const name of ["paste", "drop"]) {
  form.addEventListener(name, (event) => {
    const data = event.clipboardData ?? event.dataTransfer;
    const isText = name === "paste" && data.types.includes("text/plain") && data.types.includes("text/html");
    if (!event.target.matches(".formatted-field textarea") || !data.files.length || isText) return;
    event.preventDefault();
    addPictures(event.target, [...data.files]);
  });
}
