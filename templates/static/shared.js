// What the student's page and staff's pages share.

import { gettext } from "./i18n.js";

// A post keeps its idempotency key until it is known to have ended, so sending it twice has the effect of once.
const keys = new Map();
const DOUBLE_CLICK_MILLISECONDS = 1000;
function keyFor(url) {
  if (!keys.has(url)) keys.set(url, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return keys.get(url);
}

// Never throws: a failure comes back as { error }, and as { error, status } if Keymark itself refused.
export async function ask(url, options = {}) {
  try {
    const headers = { "X-Requested-With": "fetch", "Idempotency-Key": keyFor(url) };
    const launchKey = document.querySelector("meta[name=launch]")?.dataset.key; // Only where there is no cookie.
    if (launchKey) headers["X-Launch-Key"] = launchKey;
    const response = await fetch(url, { ...options, headers });
    if (response.status < 500) setTimeout(() => keys.delete(url), DOUBLE_CLICK_MILLISECONDS);
    if (response.status === 413) return { status: 413, error: gettext("That is far too long. Shorten it and send it again.") };
    const isPage = response.ok && response.headers.get("Content-Type").startsWith("text/html");
    return { status: response.status, ...(isPage ? { html: await response.text() } : await response.json()) };
  } catch {
    return { error: gettext("Keymark cannot be reached. What you typed is still here: check your connection and try again.") };
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const element = (html) => document.createRange().createContextualFragment(html).firstElementChild;

// Between a datetime-local field, which is in the browser's time zone, and a time that names its zone.
export const toZoned = (local) => (local ? new Date(local).toISOString() : null);

export function toLocal(zoned) {
  if (!zoned) return "";
  const time = new Date(zoned);
  return new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
