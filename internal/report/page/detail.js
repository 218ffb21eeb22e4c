// The pages under the graph: the overview, one entry, or the members of a folded node.

function lead(name, state, description, facts) {
  return el("div", { class: "lead" },
    el("div", {},
      el("div", { class: "heading" }, el("h2", {}, name), state && pill(state, state)),
      description && el("p", { class: "description" }, description)),
    el("dl", { class: "facts" }, Object.entries(facts).map(([label, value]) => value && el("div", {}, el("dt", {}, label), el("dd", {}, value)))));
}

function split(wide, narrow) {
  const stacks = [wide, narrow].map(cards => el("div", { class: "stack" }, cards)).filter(stack => stack.hasChildNodes());
  return stacks.length === 2 ? el("div", { class: "split" }, stacks) : stacks;
}

function linksCard(title, entries, first = 8) {
  const distinct = [...new Set(entries)];
  return distinct.length > 0 && card(title, distinct.length > first && number(distinct.length), pagedList(distinct, entryLink, first));
}

// codeLine wraps a long line under its own indent.
function codeLine(text, look) {
  return el("div", { class: look, style: { "--hang": `${Math.min(text.search(/\S|$/), 16) + 2}ch` } }, text || " ");
}

function recipeCard(step) {
  const options = [step.kind, step.options].filter(Boolean).join(" ");
  return card("Recipe", step.place, el("pre", { class: "wrapped" },
    el("div", { style: { "--hang": "4ch" } }, soft(step.header), " ", el("b", {}, `[${options}]`)),
    step.body?.trimEnd().split("\n").map(line => codeLine(`  ${line}`))));
}

const logCard = step => step?.log && card("End of the log", "", el("pre", { class: "wrapped log" }, step.log));

function diffCard(step) {
  const lines = step?.diff?.trimEnd().split("\n").slice(2).filter(line => /^[ +-]/.test(line));
  return lines?.length > 0 && card("What changed in the recipe", "since the step last ran",
    el("pre", { class: "wrapped diff" }, lines.map(line => codeLine(line, { "+": "added", "-": "removed" }[line[0]]))));
}

function reasonOf({ state, step }) {
  if (state === "missing") return "It does not exist, and no step makes it.";
  return step?.reason?.replace(/^./, first => first.toUpperCase());
}

function entryPage(entry) {
  const { artifact, step, state } = entry, preview = artifact?.preview, logFirst = state === "failed" || state === "running";
  const facts = {
    Rows: rowCount(preview),
    Columns: preview?.columns && number(preview.columns),
    Size: preview?.bytes !== undefined && size(preview.bytes),
    [!artifact ? "Ran" : step ? "Made" : "Changed"]: moment(step?.ran ?? artifact?.changed),
    Took: step?.seconds && duration(step.seconds),
  };
  const reason = reasonOf(entry);
  return [
    lead(entry.name, state, step?.description, facts),
    reason && el("p", { class: `reason ${state}` }, reason),
    split([logFirst && logCard(step), diffCard(step), artifact && previewCards(artifact)], [
      artifact?.change && changeCard(artifact.change),
      step && recipeCard(step),
      linksCard("Made from", madeFrom(entry)),
      linksCard("Used by", usedBy(entry)),
      linksCard("Made with it", (step?.outputs ?? []).map(a => artifactEntries[a]).filter(other => other !== entry)),
      !logFirst && logCard(step),
    ]),
  ];
}

const urgency = ["failed", "missing", "running", "stale", "fresh", "source"];
const mostUrgentFirst = entries => urgency.flatMap(state => entries.filter(entry => entry.state === state));

function groupPage({ name, state, members, node }) {
  const steps = [...new Set(members.map(entry => entry.step).filter(Boolean))];
  const seconds = steps.reduce((sum, step) => sum + (step.seconds ?? 0), 0);
  const rows = members.reduce((sum, entry) => sum + entry.artifact?.preview?.rows, 0);
  const neighbours = (here, there) => graph.edges.filter(edge => edge[here] === node).map(edge => entryOfNode[edge[there]]);
  return [
    lead(name, state, steps[0]?.description, {
      [steps.length ? "Steps" : "Sources"]: number(steps.length || members.length),
      "Rows in all": rows && number(rows),
      "Took in all": seconds && duration(seconds),
    }),
    split(linksCard(steps.length ? "Outputs" : "Sources", mostUrgentFirst(members), 40),
      [steps[0] && recipeCard(steps[0]), linksCard("Made from", neighbours("to", "from")), linksCard("Used by", neighbours("from", "to"))]),
  ];
}

function overviewPage() {
  const item = (entry, below) => el("a", { class: "item", href: entry.address },
    el("div", {}, dot(entry.state), clippedName(entry.name)), below);
  const waiting = mostUrgentFirst([...entriesOfStep.map(entries => entries[0]), ...sourceEntries])
    .filter(entry => entry.state !== "fresh" && entry.state !== "source");
  const changed = allEntries.filter(({ artifact }) => artifact?.change?.differs);
  return [
    lead("Overview", "", waiting.length ? "" : "Everything is up to date.", {
      Workflow: report.workflow, Steps: number(report.steps.length), Artifacts: number(report.artifacts.length), "As of": moment(report.made),
    }),
    split(report.last_run ? timelineCard(report.last_run) : card("Last run", "", note("No run is on record.")), [
      waiting.length > 0 && card("Not up to date", number(waiting.length),
        pagedList(waiting, entry => item(entry, el("div", { class: "soft" }, reasonOf(entry)?.split("\n")[0])), 6)),
      changed.length > 0 && card("Tables that changed", "since their version before",
        pagedList(changed, entry => item(entry, el("div", { class: "change" }, changePills(entry.artifact.change))), 6)),
    ]),
  ];
}
