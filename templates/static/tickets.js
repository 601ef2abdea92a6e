// In a launch with no cookie, every request must show that it comes from this tab. See views/binding.py.

const launchData = document.querySelector("meta[name=launch]").dataset;

// `url` with a ticket to load it once. Null if Keymark sells none.
async function withTicket(url, key) {
  const headers = { "X-Requested-With": "fetch", "X-Launch-Key": key };
  const reply = await fetch(launchData.office, { method: "POST", headers }).catch(() => null);
  if (!reply?.ok) return null;
  const address = new URL(url);
  address.searchParams.set("ticket", (await reply.json()).ticket);
  return address;
}

{
  const { key, office } = launchData;
  const ours = (url) => url.startsWith(new URL(".", new URL(office, location)).href);
  const here = new URL(location);
  if (here.searchParams.has("ticket")) {
    here.searchParams.delete("ticket");
    history.replaceState(null, "", here);
  }

  document.addEventListener("formdata", ({ target, formData }) => {
    const action = new URL(target.getAttribute("action") ?? "", location); // A field called "action" hides the property.
    if (target.method === "post" && ours(action.href)) formData.set("launch_key", key);
  });

  // An <img> can send no key, so its picture is fetched for it.
  const pictures = new Map();
  async function fetchPicture(url) {
    const reply = await fetch(url, { headers: { "X-Requested-With": "fetch", "X-Launch-Key": key } });
    const reader = new FileReader();
    reader.readAsDataURL(await reply.blob());
    return new Promise((resolve) => (reader.onload = () => resolve(reader.result)));
  }
  new MutationObserver(() => {
    for (const image of document.querySelectorAll("img[data-src]")) {
      const url = image.dataset.src;
      delete image.dataset.src;
      if (!pictures.has(url)) pictures.set(url, fetchPicture(url));
      pictures.get(url).then((data) => (image.src = data), () => pictures.delete(url));
    }
  }).observe(document.documentElement, { childList: true, subtree: true });

  // A link would work without this, by way of the page that resumes a launch, but a download would leave that showing.
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[href]");
    if (!key || !link || !ours(link.href) || event.defaultPrevented || link.getAttribute("href").startsWith("#")) return;
    event.preventDefault();
    location.assign((await withTicket(link.href, key)) ?? link.href);
  });
}
