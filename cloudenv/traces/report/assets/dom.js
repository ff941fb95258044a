// Every element is made here. Children that are strings become text, so data is never read as markup.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat().filter((child) => child || child === 0);
const pageData = JSON.parse(byId("data").textContent);

function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

function configured(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

const html = (tag, attributes, ...children) => configured(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  configured(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" }).format;
const shortened = (text, length) =>
  text.length > length ? `${text.slice(0, length - 8)}…${text.slice(-7)}` : text;

/** A heading and its JSON. Text that was trimmed no longer parses, and shows as it is. */
function jsonBlock(title, text) {
  if (!text) return [];
  let shown = text;
  try {
    // The source text keeps the digits of a number too large for JavaScript.
    const exact = (_, value, context) =>
      Number.isInteger(value) && context?.source ? JSON.rawJSON(context.source) : value;
    shown = JSON.stringify(JSON.parse(text, exact), null, 2);
  } catch {}
  return [html("h3", {}, title), html("pre", { tabindex: 0 }, shown)];
}
