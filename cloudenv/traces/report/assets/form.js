// The action form, whose fields come from the server's model of the chosen operation.

const NESTED = ["structure", "list", "map"];
const NUMERIC = ["integer", "long", "float", "double"];
const option = (name) => html("option", {}, name);
let formFields = [];

async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(address(path), body && { ...post, keepalive: path === "viewer/leave" }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (reply.ok) return reply.json();
  const { detail = `The server answered ${reply.status}.` } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { status: reply.status });
}

/** Without any password in the page's own address, which fetch refuses. */
const address = (path) => new URL(path, location.origin + location.pathname);
const chosenOperation = () => ({ service: byId("service").value, operation: byId("operation").value });

async function loadOperations() {
  const { service } = chosenOperation();
  fill(byId("operation"));
  showFields([]);
  const names = await ask(`viewer/operations?${new URLSearchParams({ service })}`);
  if (service !== chosenOperation().service) return;
  fill(byId("operation"), names.map(option));
  byId("operation").value = names.includes("ListBuckets") ? "ListBuckets" : names[0];
  await loadFields();
}

async function loadFields() {
  const query = () => String(new URLSearchParams(chosenOperation()));
  const asked = query();
  showFields([]); // What was typed into the last operation's fields meanwhile would be lost.
  const fields = await ask(`viewer/fields?${asked}`);
  if (asked !== query()) return;
  showFields(fields);
}

function showFields(fields) {
  formFields = fields.map((field) => ({ ...field, control: controlFor(field) }));
  fill(byId("required-fields"), formFields.filter((field) => field.required).flatMap(labelled));
  fill(byId("optional-fields"), formFields.filter((field) => !field.required).flatMap(labelled));
}

function controlFor({ name, type, choices = [] }) {
  if (type === "boolean" || choices.length) {
    return html("select", { name }, ["", ...(choices.length ? choices : ["true", "false"])].map(option));
  }
  if (NUMERIC.includes(type)) return html("input", { name, type: "number", step: "any" });
  if (NESTED.includes(type) || type === "blob" || /(Policy|Document|Body|Pattern|definition)$/.test(name)) {
    return html("textarea", { name, rows: 3, spellcheck: "false" });
  }
  return html("input", { name, list: "known", autocomplete: "off" });
}

function labelled({ name, type, help, template, control }) {
  const nested = NESTED.includes(type);
  const click = () => (control.value ||= JSON.stringify(template, null, 2));
  return present([
    html("label", {}, `${name} `, html("small", {}, `${nested ? `${type}, as JSON` : type}. ${help}`), control),
    nested && html("button", { type: "button", class: "template", click }, `Start ${name} from a template`),
  ]);
}

function fieldValue({ name, type, control }) {
  if (NUMERIC.includes(type)) return control.valueAsNumber;
  if (type !== "boolean" && !NESTED.includes(type)) return control.value;
  try {
    return JSON.parse(control.value);
  } catch (error) {
    throw new Error(`${name} is not JSON: ${error.message}`);
  }
}

function readAction() {
  const { service, operation } = chosenOperation();
  const given = formFields.filter(({ control }) => control.value !== "");
  const payload = Object.fromEntries(given.map((field) => [field.name, fieldValue(field)]));
  const text = (id) => byId(id).value.trim() || undefined;
  const call = service === "shorthand" ? { action_type: operation, ...payload } : { service, operation, payload };
  return { ...call, region: text("region"), principal_arn: text("principal"), reasoning: text("reasoning") };
}

function suggestNames({ nodes }) {
  const urlOf = (node) => node.config.match(/"url": "([^"]+)"/)?.[1];
  const names = [...nodes.values()].flatMap((node) => [node.label, node.name, node.arn, urlOf(node)]);
  fill(byId("known"), [...new Set(present(names))].map(option));
}
