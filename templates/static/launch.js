// Ties a launch to the browser that began its login, by leaving a proof at the login and showing it at the launch.
// The proof goes in the LMS's storage where that is offered, else in a partitioned cookie, else a new window is needed.

const { key, target, origin, proof, next } = document.getElementById("storage").dataset;

// Resolves to the LMS's reply, or to null. Canvas's mobile apps offer storage and then never answer.
function askLms(subject, fields, milliseconds) {
  return new Promise((resolve) => {
    const lms = window.parent !== window ? window.parent : window.opener;
    if (!target || !lms) return resolve(null);
    const message_id = `${subject}-${key}`;
    const expected = new URL(origin).origin;
    addEventListener("message", ({ data, origin: sender }) => {
      if (sender === expected && data?.subject === `${subject}.response` && data.message_id === message_id) {
        resolve(data.error ? null : data);
      }
    });
    setTimeout(() => resolve(null), milliseconds);
    try {
      (target === "_parent" ? lms : lms.frames[target]).postMessage({ subject, message_id, key, ...fields }, expected);
    } catch {
      resolve(null); // The LMS's page has no such frame.
    }
  });
}

function hasCookie() {
  try {
    return document.cookie.includes(key);
  } catch {
    return false; // A sandboxed frame may not even look.
  }
}

async function login() {
  const stored = await askLms("lti.put_data", { value: proof }, hasCookie() ? 300 : 2000);
  if (stored || hasCookie() || window.top === window) return location.replace(next);
  document.getElementById("opening").hidden = true;
  document.getElementById("new-window").hidden = false;
}

async function launch() {
  const form = document.getElementById("launch");
  form.elements.proof.value = (await askLms("lti.get_data", {}, 5000))?.value ?? "";
  form.submit();
}

// A page of a launch with no cookie was asked for without a ticket. Only the browser that launched can buy one.
async function resume() {
  const stored = (await askLms("lti.get_data", {}, 5000))?.value;
  const address = stored && (await withTicket(location.href, stored));
  if (address) return location.replace(address);
  document.getElementById("opening").hidden = true;
  document.getElementById("elsewhere").hidden = false;
}

if (next) login();
else if (document.getElementById("launch")) launch();
else resume();
