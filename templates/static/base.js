// Shared by every page.

// Canvas sizes the frame to fit when asked. Moodle has no such message and ignores it.
if (window.parent !== window) {
  new ResizeObserver(() => {
    const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
    window.parent.postMessage({ subject: "lti.frameResize", height }, "*");
  }).observe(document.documentElement);
}

// The page's locale. Where that names no region, the browser's for the same language tells 2/1 from 1/2.
const { lang } = document.documentElement;
const regional = navigator.languages.find((each) => each.startsWith(`${lang}-`));
const localTime = new Intl.DateTimeFormat(regional ?? lang, { dateStyle: "medium", timeStyle: "medium" });
function showLocalTimes(within) {
  for (const time of within.querySelectorAll("time[datetime]")) {
    time.title = time.textContent;
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}
showLocalTimes(document);

// The page after a post takes its own address, so that reloading it repeats neither the post nor its notice.
for (const notice of document.querySelectorAll("[data-page]")) {
  history.replaceState(null, "", notice.dataset.page + location.hash);
  if (notice.matches("[role=alert]")) notice.focus();
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
}, true);

document.addEventListener("click", ({ target }) => {
  if (target.dataset.tellLms) (window.opener ?? window.parent).postMessage({ subject: target.dataset.tellLms }, "*");
  if ("select" in target.dataset) target.select();
});

document.querySelector("form[data-send-at-once]")?.submit();
