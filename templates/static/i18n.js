// A script's words in the page's language. The page holds the translations, from the same catalogues as its own.

const messages = JSON.parse(document.querySelector("meta[name=messages]").content);

// The result is text, not HTML.
export const gettext = (message, values) => (messages[message] ?? message).replace(/%\((\w+)\)s/g, (_, name) => values[name]);
