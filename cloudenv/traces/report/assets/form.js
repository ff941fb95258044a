// The action form, whose fields come from the server's model of the chosen operation.

const NESTED = ["structure", "list", "map"];
const NUMERIC = ["integer", "long", "float", "double"];
const option = (name) => html("option", {}, name);
const NAME_IN_A_RESULT = /"(?:\w*(?:Name|Arn|Url)|Key|UUID|InstanceId)": "([^"\\]{1,200})"|[[,] ?"([^"\\ ]{1,200})"(?=[,\]])/g;
const MOST_SUGGESTED = 3000;
const namesInResults = new Set();
let formFields = null; // until those of the chosen operation have come

const chosenOperation = () => ({ service: byId("service").value, operation: byId("operation").value });

async function loadOperations() {
  const { service } = chosenOperation();
  fill(byId("operation"));
  showFields(null);
  const names = await ask(`viewer/operations?${new URLSearchParams({ service })}`);
  if (service !== chosenOperation().service) return;
  fill(byId("operation"), names.map(option));
  byId("operation").value = names.includes("ListBuckets") ? "ListBuckets" : names[0];
  await loadFields();
}

async function loadFields() {
  const query = () => String(new URLSearchParams(chosenOperation()));
  const asked = query();
  showFields(null); // What was typed into the last operation's fields meanwhile would be lost.
  const fields = await ask(`viewer/fields?${asked}`);
  if (asked !== query()) return;
  showFields(fields);
}

function showFields(fields) {
  formFields = fields?.map((field) => ({ ...field, control: controlFor(field) }));
  fill(byId("required-fields"), formFields?.filter((field) => field.required).map(labelled));
  fill(byId("optional-fields"), formFields?.filter((field) => !field.required).map(labelled));
  nameWhatIsFolded();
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

/** Throws what is wrong with the field, having brought it into view. */
function fieldValue({ name, type, required, least, most, control }) {
  const refuse = (problem) => {
    byId("more").open ||= !required;
    control.focus();
    throw new Error(`${name} ${problem}`);
  };
  if (control.validity.badInput) refuse("is not a number.");
  if (control.value.trim() === "" && required) refuse("is required.");
  if (control.value === "") return undefined;
  if (["integer", "long"].includes(type) && !Number.isInteger(control.valueAsNumber)) refuse("is not a whole number.");
  if (control.valueAsNumber < least || control.valueAsNumber > most) refuse(`must be from ${least} to ${most}.`);
  if (NUMERIC.includes(type)) return control.valueAsNumber;
  if (type !== "boolean" && !NESTED.includes(type)) return control.value;
  try {
    return JSON.parse(control.value);
  } catch (error) {
    refuse(`is not JSON: ${error.message}`);
  }
}

function readAction() {
  const { service, operation } = chosenOperation();
  if (!formFields) throw new Error("The operation's fields have not loaded. Choose it again, if they do not.");
  const payload = Object.fromEntries(formFields.map((field) => [field.name, fieldValue(field)]));
  const text = (id) => byId(id).value.trim() || undefined;
  const call = service === "shorthand" ? { action_type: operation, ...payload } : { service, operation, payload };
  return { ...call, region: text("region"), principal_arn: text("principal"), reasoning: text("reasoning") };
}

/** What is for one call only is cleared after it. An operation's own fields stay until the next episode. */
function clearForm({ fields } = {}) {
  for (const id of ["principal", "region", "reasoning"]) byId(id).value = "";
  if (fields) {
    formFields?.forEach(({ control }) => (control.value = ""));
    fill(byId("answers"));
  }
  byId("form-problem").textContent = "";
  nameWhatIsFolded();
}

/** So that nothing is sent that cannot be seen. */
function nameWhatIsFolded() {
  const given = [...byId("more").querySelectorAll("[name]")].filter((each) => each.value || each.validity.badInput);
  byId("more-given").textContent = given.length ? `· given: ${given.map((each) => each.name).join(", ")}` : "";
}
for (const name of ["input", "click"]) byId("more").addEventListener(name, nameWhatIsFolded);

function addAnswerRow() {
  byId("answers").append(html(
    "div",
    { class: "pair" },
    html("input", { list: "known", placeholder: "A resource of the flow", "aria-label": "Resource", autocomplete: "off" }),
    html("select", { "aria-label": "Outcome" }, ["fixed", "left"].map(option)),
  ));
}

const readAnswers = () => [...byId("answers").children]
  .map(({ children: [resource, outcome] }) => ({ resource: resource.value.trim(), outcome: outcome.value }))
  .filter(({ resource }) => resource);

/** Those of the graph, and those that results have given, which are all that a blind player has. */
function suggestNames({ nodes }, { first, frames }) {
  if (first === 0) namesInResults.clear();
  for (const { call } of frames) {
    for (const [, named, listed] of call?.result?.matchAll(NAME_IN_A_RESULT) ?? []) {
      if (namesInResults.size < MOST_SUGGESTED) namesInResults.add(named ?? listed);
    }
  }
  const urlOf = (node) => node.config.match(/"url": "([^"]+)"/)?.[1];
  const names = [...nodes.values()].flatMap((node) => [node.label, node.name, node.arn, urlOf(node)]);
  fill(byId("known"), [...new Set(present([names, [...namesInResults]]))].map(option));
}
