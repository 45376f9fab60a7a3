// The table of rules. Each row's rounds add up to its firings, and each column to its total.

const MOST_ROUND_COLUMNS = 4;

const ruleRounds = firedRounds.filter((round) => round > 0);

/** @param {Rule} rule */
const refusalsOf = (rule) => sum(Object.values(rule.refusals));

/** @type {(heading: string, key: (rule: Rule) => number, show: (count: number, rule?: Rule) => Content) => Column<Rule>} */
function countColumn(heading, key, show) {
  return { heading, key, cell: (rule) => show(key(rule), rule), total: show(sum(audit.rules.map(key))) };
}

/** @type {(heading: string, rounds: number[]) => Column<Rule>} */
function roundColumn(heading, rounds) {
  const firings = (/** @type {Rule} */ { rule }) =>
    sum(rounds.map((round) => firingCounts.get(rule)?.get(round) ?? 0));
  return countColumn(heading, firings, (count, rule) => {
    if (count === 0 || rounds.length > 1) return count > 0 && number(count);
    return link({ rule: rule?.rule ?? "", round: String(rounds[0]) }, number(count));
  });
}

function roundColumns() {
  const own = ruleRounds.length > MOST_ROUND_COLUMNS ? MOST_ROUND_COLUMNS - 1 : MOST_ROUND_COLUMNS;
  return [
    ...(stepCount > 0 ? [roundColumn("Steps", [0])] : []),
    ...ruleRounds.slice(0, own).map((round) => roundColumn(`Round ${round}`, [round])),
    ...(ruleRounds.length > own ? [roundColumn("Later", ruleRounds.slice(own))] : []),
  ];
}

/** @param {Rule} rule */
function ruleCell({ rule, firings, overrides, refusals }) {
  const reasons = Object.entries(refusals).map(([reason, count]) =>
    element("div", { class: "refusal" }, `Refused ${counted(count, "time")}: ${reason}`),
  );
  return [firings > 0 ? link({ rule }, rule) : rule, overriding(overrides), reasons];
}

/** @type {() => Column<Rule>[]} */
function ruleColumns() {
  const refused = countColumn("Refused", refusalsOf, (count) => count > 0 && number(count));
  return [
    { heading: "Rule", cell: ruleCell, key: ({ rule }) => rule, total: "All" },
    countColumn("Firings", (rule) => rule.firings, number),
    ...roundColumns(),
    countColumn("Nodes", (rule) => rule.nodes_added - rule.nodes_removed, signed),
    countColumn("Bytes", (rule) => rule.bytes_change, signed),
    countColumn("Flops", (rule) => rule.flops_change, signed),
    ...(refused.total ? [refused] : []),
  ];
}

function describeRounds() {
  if (packed.firings.length === 0) return "Nothing fired.";
  const { rounds } = audit.stop;
  const idle = rounds - ruleRounds.length;
  const firings = `${counted(packed.firings.length, "firing")}: ${counted(stepCount, "step")} of the engine, and ${number(ruleFiringCount)} of rules`;
  const inRounds = ruleRounds.length > 0 ? ` in ${counted(ruleRounds.length, "round")}` : "";
  return `${firings}${inRounds}.${idle > 0 && inRounds ? ` Nothing fired in ${counted(idle, "other round")}.` : ""}`;
}

/** What the rules' changes lack of the whole change, such as the bytes of --add-shapes. */
function describeUncharged() {
  const parts = /** @type {const} */ (["bytes", "flops"]).map((cost) => {
    const rest =
      audit.output[cost] - audit.frozen[cost] - sum(audit.rules.map((rule) => rule[`${cost}_change`]));
    return rest !== 0 && `${signed(rest)} ${cost}`;
  });
  return (
    parts.some(Boolean) &&
    paragraph(`A further change of ${parts.filter(Boolean).join(" and ")} belongs to no rule.`)
  );
}

function showRules() {
  const active = audit.rules.filter((rule) => rule.firings > 0 || refusalsOf(rule) > 0);
  const idle = audit.rules.filter((rule) => rule.firings === 0 && rule.source);
  const idleList = commaList(idle, FIRST_ROWS, ({ rule, overrides }) => [
    element("code", {}, rule),
    overriding(overrides),
  ]);
  fill(
    byId("rules"),
    element("h2", {}, "Rules"),
    paragraph(describeRounds()),
    active.length > 0 && table(ruleColumns(), active),
    describeUncharged(),
    active.some(refusalsOf) &&
      paragraph(
        faint("A refused match would have broken a guarantee. For the cause at one node, run "),
        element("code", {}, "graft explain MODEL --rule ID --node NAME"),
      ),
    idleList &&
      element("details", {}, element("summary", {}, `${counted(idle.length, "rule")} never fired`), idleList),
  );
}
