// Every element is made here. Children that are strings become text, so data is never read as markup.

const byId = (id) => document.getElementById(id);
const byKey = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`); // which outlasts a redrawing
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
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

const link = (text, click) => html("button", { type: "button", class: "link", click }, text);
const figure = (name, value, remark, tone) =>
  html("div", { class: "card" }, html("dt", {}, name), html("dd", { class: tone }, `${value} `, html("small", {}, remark)));

/** The first cell of each row is its heading. */
const table = (names, rows) => html(
  "table",
  {},
  html("thead", {}, html("tr", {}, names.map((name) => html("th", { scope: "col" }, name)))),
  html("tbody", {}, rows.filter(Boolean).map(([first, ...cells]) =>
    html("tr", {}, html("th", { scope: "row" }, first), cells.map((cell) => html("td", {}, cell))))),
);

const currency = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", signDisplay: "negative" });
const dollars = (amount) => currency.format(amount);
const shortened = (text, length) =>
  text.length > length ? `${text.slice(0, length - 8)}…${text.slice(-7)}` : text;

/** Unfolds a policy or an event that came as a string, and keeps the digits of a number too large for JavaScript. */
function readable(key, value, context) {
  if (Number.isInteger(value) && context?.source) return JSON.rawJSON(context.source);
  return typeof value === "string" && /(Policy(Document)?|CloudTrailEvent)$/.test(key) ? parsedIfJson(value) : value;
}

function parsedIfJson(text) {
  try {
    return JSON.parse(text, readable);
  } catch {
    return text;
  }
}

/** A heading and its JSON. Text that was trimmed no longer parses, and shows as it is. */
function jsonBlock(title, text) {
  if (!text) return [];
  const value = parsedIfJson(text);
  const shown = value === text ? text : JSON.stringify(value, null, 2);
  return [html("h3", {}, title), html("pre", { tabindex: 0 }, shown)];
}
