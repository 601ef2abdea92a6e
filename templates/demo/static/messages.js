// The window messages that Canvas answers: platform storage and frame resizing.
const storageKey = (origin, key) => `${origin} ${key}`; // One tool cannot read another's values.

const handlers = {
  "lti.capabilities": () => ({
    supported_messages: Object.keys(handlers).map((subject) =>
      subject.endsWith("_data") ? { subject, frame: "post_message_forwarding" } : { subject },
    ),
  }),
  "lti.put_data": ({ key, value }, origin) => {
    if (value) sessionStorage.setItem(storageKey(origin, key), value);
    else sessionStorage.removeItem(storageKey(origin, key));
    return { key, value };
  },
  "lti.get_data": ({ key }, origin) => ({ key, value: sessionStorage.getItem(storageKey(origin, key)) }),
  "lti.frameResize": ({ height }) => {
    if (Number.isInteger(height)) top.document.getElementById("tool").style.height = `${height}px`;
  },
};

addEventListener("message", ({ data, origin, source }) => {
  if (!Object.hasOwn(handlers, data?.subject)) return;
  const reply = handlers[data.subject](data, origin);
  source.postMessage({ ...reply, subject: `${data.subject}.response`, message_id: data.message_id }, origin);
});
