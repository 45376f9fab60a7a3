// The packs' checks, each with the nodes at which it failed or could not decide.

/** @type {(heading: string) => Column<CheckedNode>[]} */
const checkedNodeColumns = (heading) => [
  { heading, cell: ({ node, function: owner }) => [nodeLink(node, owner), owner && ` in ${owner}`] },
  { heading: "Op", cell: ({ op }) => op },
];

/** @param {Violation} violation */
function causesOf({ node: own, function: owner, causes }) {
  return causes.map(({ node, action, rule }) => {
    const cause = link({ node, function: owner ?? "", rule }, `${action} by ${rule}`);
    return element("div", {}, node !== own && `${brief(node)}: `, cause);
  });
}

/** @type {Column<Violation>[]} */
const VIOLATION_COLUMNS = [
  ...checkedNodeColumns("Node"),
  {
    heading: "Matched with",
    cell: (row) => commaList(row.with, FIRST_NAMES, (name) => nodeLink(name, row.function)),
  },
  { heading: "Cause", cell: causesOf },
];

/** @type {Column<UndecidedNode>[]} */
const UNDECIDED_COLUMNS = [
  ...checkedNodeColumns("Undecided at"),
  { heading: "Because", cell: ({ term, reason }) => [element("code", {}, term), ` ${reason}`] },
];

/** @param {Check} check */
function checkCard({
  check,
  source,
  description,
  message,
  severity,
  overrides,
  passed,
  violations,
  undecided,
  text,
}) {
  const findings = [
    violations.length > 0 && `${severity} at ${counted(violations.length, "node")}`,
    undecided.length > 0 && `undecided at ${counted(undecided.length, "node")}`,
  ].filter(Boolean);
  const tone = passed ? "warning" : severity;
  const title = element(
    "b",
    findings.length > 0 ? { class: tone } : {},
    `${check}: ${findings.join(", ") || "passed"}`,
  );
  return element(
    "details",
    findings.length > 0 ? { open: "" } : {},
    element("summary", {}, title, ` (${source})`, overriding(overrides)),
    paragraph(message ?? description),
    passed && element("pre", {}, text),
    violations.length > 0 && table(VIOLATION_COLUMNS, violations),
    undecided.length > 0 && table(UNDECIDED_COLUMNS, undecided),
  );
}

function showChecks() {
  const failedFirst = [...audit.checks].sort((a, b) => Number(a.passed) - Number(b.passed));
  byId("checks").hidden = audit.checks.length === 0;
  fill(byId("checks"), element("h2", {}, "Checks"), failedFirst.map(checkCard));
}
