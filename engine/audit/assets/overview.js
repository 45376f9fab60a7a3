// The top of the page: the verdict, and what the rewrite did as a whole.

const HEADLINES = {
  equivalent: "Equivalent",
  different: "Different",
  partial: "Partly verified",
  unverified: "Not verified",
  off: "Verification was off",
};
const MOST_ROUND_COLUMNS = 8;
const MOST_SENTENCES = 20;
const MOST_VIOLATIONS = 200;

function describeDifference({ output, element: indices, expected, actual }) {
  return `${brief(output)}${indices?.length ? `[${indices.join(", ")}]` : ""}: expected ${expected}, got ${actual}`;
}

function describeChecks(verdict) {
  if (verdict.status === "off") return "Nothing compared the result with the model as loaded.";
  const checked = verdict.outputs.filter((output) => output.checked).length;
  const error = verdict.max_error === null ? "not finite" : verdict.max_error.toExponential(1);
  const where = verdict.max_error_output && verdict.max_error !== 0 ? `, in ${verdict.max_error_output}` : "";
  const finding = verdict.max_error === 0 ? " There was no difference." : ` The largest error is ${error}${where}.`;
  const largest = checked > 0 && (verdict.max_error !== 0 || !verdict.difference) ? finding : "";
  const outputs = `${number(checked)} of ${counted(verdict.outputs.length, "output")}`;
  const compared = verdict.trials === 0 && checked > 0
    ? `Found ${outputs} to be the same computation, which needs no trial.`
    : `Compared ${outputs} over ${counted(verdict.trials, "trial")}.${largest}`;
  const defined = verdict.basis?.definitions ?? [];
  const trusted = defined.length > 0 ? ` Relies on what the packs define: ${defined.join(", ")}.` : "";
  return `${compared} Checked ${counted(verdict.firings_checked, "firing")} one by one.${trusted}`;
}

function describeCulprit(culprit, drawing) {
  const listing = (title, text) => text && element("div", {}, element("h3", {}, title), element("pre", {}, brief(text)));
  return [
    element("p", {}, "The first firing at fault is ",
      link({ firing: culprit.index }, element("b", {}, `#${culprit.index} ${culprit.rule}`)),
      culprit.source && ` (${culprit.source})`,
      culprit.difference && [", at ", element("code", {}, describeDifference(culprit.difference))]),
    drawing,
    element("details", {}, element("summary", {}, "In rule notation"),
      listing("Before", culprit.before), listing("After", culprit.after)),
    culprit.reproducer && element("details", {},
      element("summary", {}, "A test that reproduces it"), element("pre", {}, culprit.reproducer)),
  ];
}

function sentences(texts) {
  const shown = texts.slice(0, MOST_SENTENCES);
  if (texts.length > shown.length) shown.push(`The JSON audit has ${number(texts.length - shown.length)} more.`);
  return shown.map((text) => element("p", {}, text));
}

function showVerdict({ verification: verdict, stop, output, notes, checks, lock_departures: departures }, culpritDrawing) {
  const stopped = stop.reason !== "stable";
  const headline = stop.reason === "unmet_count" ? "A rule's count was not met" : "The rules did not settle";
  const unchecked = Object.entries(verdict.firings_unchecked);
  const failed = checks.filter((check) => !check.passed && check.severity === "error").length;
  const findings = [failed > 0 && `${counted(failed, "check")} failed`, HEADLINES[verdict.status]];
  byId("verdict").className = stopped || failed > 0 ? "stopped" : verdict.status;
  fill("verdict",
    element("h1", {}, stopped ? headline : findings.filter(Boolean).join(". ")),
    stopped && element("p", {}, stop.message),
    verdict.difference && element("p", {}, element("code", {}, describeDifference(verdict.difference))),
    verdict.culprit && describeCulprit(verdict.culprit, culpritDrawing),
    element("p", {}, describeChecks(verdict), !output.written && " No model was written."),
    sentences(verdict.reasons),
    sentences(unchecked.map(([reason, count]) => `${counted(count, "firing")} not checked alone: ${reason}`)),
    sentences(notes.map((note) => `Note: ${note}`)),
    sentences(departures.map(({ message }) => `Warning: ${message}`)));
}

const overriding = (ids) => ids.length > 0 && element("span", { class: "faint" }, ` overrides ${ids.join(", ")}`);

function violationRow({ node, function: owner, op, with: others, causes }) {
  const cause = ({ node: name, action, rule }) =>
    element("div", {}, name !== node && `${brief(name)}: `, link({ node: name, rule }, `${action} by ${rule}`));
  return [[link({ node }, brief(node), { title: node }), owner && ` in ${owner}`], op, brief(others.join(", ")), causes.map(cause)];
}

function undecidedRow({ node, function: owner, op, term, reason }) {
  return [[link({ node }, brief(node), { title: node }), owner && ` in ${owner}`], op, [element("code", {}, term), ` ${reason}`]];
}

function checkNodes(headings, nodes, row) {
  const rest = nodes.length - MOST_VIOLATIONS;
  return nodes.length > 0 && element("div", {},
    element("div", { class: "scrolling" }, table(headings, nodes.slice(0, MOST_VIOLATIONS).map(row))),
    rest > 0 && element("p", {}, `The JSON audit has ${number(rest)} more.`));
}

function checkCard({ check, source, description, message, severity, overrides, passed, violations, undecided, text }) {
  const findings = [[severity, violations], ["undecided", undecided]]
    .filter(([, nodes]) => nodes.length > 0).map(([word, nodes]) => `${word} at ${counted(nodes.length, "node")}`);
  const clean = findings.length === 0;
  const title = element("b", { class: clean ? "" : passed ? "warning" : severity }, `${check}: ${findings.join(", ") || "passed"}`);
  return element("details", clean ? {} : { open: "" },
    element("summary", {}, title, ` (${source})`, overriding(overrides)),
    element("p", {}, message ?? description),
    passed && element("pre", {}, text),
    checkNodes(["Node", "Op", "Matched with", "Cause"], violations, violationRow),
    checkNodes(["Undecided at", "Op", "Because"], undecided, undecidedRow));
}

function showChecks({ checks }) {
  byId("checks").hidden = checks.length === 0;
  fill("checks", element("h2", {}, "Checks"), [...checks].sort((a, b) => a.passed - b.passed).map(checkCard));
}

function showOps({ input, frozen, output }) {
  const total = (model) => model.nodes + model.function_nodes;
  fill("nodes", element("b", {}, number(total(input))), ` nodes loaded, ${number(frozen.nodes)} once frozen, `,
    element("b", {}, number(total(output))), " in the result");
  const [before, after] = [input, output].map((model) => new Map(Object.entries(model.ops)));
  const rows = [...new Set([...before.keys(), ...after.keys()])]
    .map((op) => ({ op, counts: [before.get(op) ?? 0, after.get(op) ?? 0] }))
    .sort((a, b) => Math.max(...b.counts) - Math.max(...a.counts));
  const bar = (count) => element("div", { style: `width: ${(100 * count) / Math.max(...rows[0].counts)}%` });
  fill("ops", table(["Op", "Before", "After", ""], rows.map(({ op, counts }) =>
    [op, ...counts.map(number), element("div", { class: "bars" }, counts.map(bar))])));
}

/** `byRound` maps each rule to a map from round to firings. */
function showRules({ rules, stop, never_fired: idle }, byRound, rounds) {
  const total = rules.reduce((sum, rule) => sum + rule.firings, 0);
  fill("rounds", element("b", {}, number(total)), ` firings in ${counted(stop.rounds, "round")}`,
    idle.length > 0 && `; ${counted(idle.length, "rule")} never fired`);
  const columns = rounds.filter((round) => round > 0).slice(0, MOST_ROUND_COLUMNS);
  const row = ({ rule, firings, nodes_added: added, nodes_removed: removed, refusals, overrides }) => {
    const reasons = Object.entries(refusals);
    const refused = reasons.reduce((sum, [, count]) => sum + count, 0);
    const title = reasons.map(([reason, count]) => `${number(count)}: ${reason}`).join("\n");
    const inRound = (round) => byRound.get(rule)?.has(round) && link({ rule, round }, number(byRound.get(rule).get(round)));
    return [
      [firings > 0 ? link({ rule }, rule) : element("span", { class: "faint" }, rule), overriding(overrides)],
      number(firings),
      ...columns.map(inRound),
      firings > 0 && (added > removed ? "+" : "") + number(added - removed),
      refused > 0 && element("abbr", { title }, number(refused)),
    ];
  };
  const headings = columns.map((round, column) => (column === 0 ? `Round ${round}` : round));
  const firedFirst = [...rules].sort((a, b) => (b.firings > 0) - (a.firings > 0));
  fill("rules", table(["Rule", "Firings", ...headings, "Nodes", "Refused"], firedFirst.map(row)));
}

function showParticulars({ input, output, boundary, options, packs, graft_version: version }) {
  document.title = `graft: ${input.path}`;
  fill("paths", input.path, output.path && ` → ${output.path}`);
  fill("particulars", definitions([
    ["Inputs", boundary.inputs.join(", ")],
    ["Outputs", boundary.outputs.join(", ")],
    ["Run first", boundary.initializers.join(", ")],
    ...Object.entries(options).map(([flag, values]) => [`--${flag}`, values.join(", ")]),
    ...packs.map((pack) => [`${pack.name} ${pack.version}`, pack.sha256]),
    ["Input SHA-256", input.sha256],
    ["Output SHA-256", output.sha256],
    ["graft", version],
  ]));
}
