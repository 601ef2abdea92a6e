// Between nested JSON and the editor's fields. An element with data-record is an object; within it, data-field is one
// value and data-list an array of records, each made from the <template> of that name.

import { toLocal, toZoned } from "./shared.js";

export function own(record, selector) {
  return [...record.querySelectorAll(selector)].filter((each) => each.parentElement.closest("[data-record]") === record);
}

export const listOf = (record, name) => own(record, `[data-list=${name}]`)[0];

export function add(list, data = {}) {
  const record = document.getElementById(list.dataset.list).content.firstElementChild.cloneNode(true);
  list.append(record);
  fill(record, data);
  return record;
}

export function fill(record, data) {
  for (const field of own(record, "[data-field]")) {
    const value = data[field.dataset.field];
    if (value === undefined || value === null) continue;
    if (field.type === "checkbox") {
      field.checked = value;
      continue;
    }
    if (field.tagName === "SELECT" && ![...field.options].some((option) => option.value === value)) {
      field.add(new Option(value, value));
    }
    field.value = field.type === "datetime-local" ? toLocal(value) : Array.isArray(value) ? value.join("\n") : value;
  }
  for (const list of own(record, "[data-list]")) {
    for (const item of data[list.dataset.list] ?? []) add(list, item);
  }
}

export const isSet = (field) => (field.type === "checkbox" ? field.checked : field.value.trim() !== "");

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if ("lines" in field.dataset) return field.value.split("\n").filter((line) => line.trim());
  return field.type === "datetime-local" ? toZoned(field.value) : field.value;
}

// Empty fields are left out, and so is a row with nothing typed in it.
export function read(record) {
  const data = {};
  for (const field of own(record, "[data-field]")) {
    if (isSet(field)) data[field.dataset.field] = valueOf(field);
  }
  for (const list of own(record, "[data-list]")) {
    const typed = (row) => !("optional" in row.dataset) || [...row.querySelectorAll("textarea")].some((box) => box.value.trim());
    data[list.dataset.list] = [...list.children].filter(typed).map(read);
  }
  return data;
}
