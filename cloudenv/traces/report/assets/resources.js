// Every resource, grouped by kind with the dearest first, and any one resource's details.

const LARGEST_CHEAP_GROUP_SHOWN = 12;
const LARGEST_NARROW_GROUP = 3;
const groupsToggled = new Map();

const filterText = () => byId("filter").value.trim().toLowerCase();
const passesFilter = ({ id, label, kind }) => `${id} ${label} ${kind}`.toLowerCase().includes(filterText());

function drawResources(timeline) {
  const matching = [...timeline.existed].map((id) => timeline.resource(id)).filter(passesFilter);
  const costAtStart = ({ id }) => timeline.frames[0].nodes?.[id]?.cost ?? 0;
  const total = (members, cost) => members.reduce((sum, each) => sum + cost(each), 0);
  const isSmallChange = ({ id }) => timeline.everyNode.get(id).cost > 0 && timeline.everyNode.get(id).cost < 1;
  const groupOf = (each) => (each.id.startsWith("volume:") && isSmallChange(each) ? `${each.group} under $1` : each.group);
  const groups = [...Map.groupBy(matching, groupOf)];
  groups.sort(([, a], [, b]) => total(b, costAtStart) - total(a, costAtStart));

  byId("inventory").hidden = !timeline.existed.size;
  fill(byId("resources"), !groups.length && "Nothing matches.", groups.map(([name, members]) => {
    members.sort((a, b) => costAtStart(b) - costAtStart(a));
    const cost = total(members, (each) => each.cost);
    const worthShowing = cost >= members.length || members.length <= LARGEST_CHEAP_GROUP_SHOWN;
    const group = html(
      "details",
      {
        open: Boolean(filterText()) || (groupsToggled.get(name) ?? worthShowing),
        class: members.length > LARGEST_NARROW_GROUP && "wide",
      },
      html(
        "summary",
        { "data-key": `group ${name}`, click: () => groupsToggled.set(name, !group.open) },
        members.some((each) => each.changed) && "● ",
        `${name} `,
        html("small", {}, members.filter((each) => !each.absent).length, cost > 0 && ` · ${dollars(cost)}`),
      ),
      html("div", { class: "chips" }, members.map((each) => chip(timeline, each, costAtStart(each)))),
    );
    return group;
  }));
}

function chip(timeline, { id, label, cost, absent, changed }, costBefore) {
  const moved = costBefore > 0 && cost !== costBefore;
  return html(
    "button",
    { class: `${absent ? "absent" : ""} ${changed ? "changed" : ""}`, title: id, "data-key": `chip ${id}`, click: () => showDetails(timeline, id) },
    html("span", {}, changed && "● ", label),
    moved && html("small", {}, `${dollars(costBefore)} →`),
    html("span", {}, absent || ((moved || cost > 0) && dollars(cost))),
  );
}

function showDetails(timeline, id) {
  const { label, kind, arn, cost, absent, config = "", usage } = timeline.resource(id);
  const mentioned = [...timeline.nodes].filter(([other, node]) => other !== id && config.includes(`"${node.arn}"`));
  const related = mentioned.map(([other]) => timeline.resource(other));
  showDialog(
    label,
    html("p", {}, `${kind} · ${absent || `${dollars(cost)} a month`} at step ${timeline.step}`),
    html("p", { class: "quiet" }, id, arn && `\n${arn}`),
    related.length > 0 && [
      html("h3", {}, "Refers to"),
      html("div", { class: "chips" }, related.map((each) => chip(timeline, { ...each, label: `${each.kind} ${each.label}` }))),
    ],
    jsonBlock("Usage", usage),
    jsonBlock(absent ? "Last known configuration" : "Configuration", config),
  );
}
