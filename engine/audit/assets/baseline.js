// How the run differs from the audit that --baseline named.

/** @param {number | string | null} value */
const baselineValue = (value) => (typeof value === "number" ? number(value) : (value ?? faint("none")));

/** @type {Column<BaselineDifference>[]} */
const BASELINE_COLUMNS = [
  { heading: "Difference", cell: (row) => [row.in, row.name].filter(Boolean).join(": ") },
  { heading: "Baseline", cell: ({ before }) => baselineValue(before) },
  { heading: "This run", cell: ({ after }) => baselineValue(after) },
  { heading: "Outcome", cell: (row) => (row.fails_baseline ? element("strong", {}, "fails") : "allowed") },
];

function showBaseline() {
  if (!audit.baseline) return;
  const { path, fails_baseline: fails, not_compared: skipped, differences } = audit.baseline;
  const failingFirst = [...differences].sort((a, b) => Number(b.fails_baseline) - Number(a.fails_baseline));
  byId("baseline").hidden = false;
  fill(
    byId("baseline"),
    element("h2", {}, "Baseline"),
    paragraph(
      `This run ${fails ? "fails" : "passes"} against ${path}.`,
      skipped.length > 0 && ` Not compared: ${skipped.join(", ")}.`,
    ),
    differences.length > 0 && table(BASELINE_COLUMNS, failingFirst),
  );
}
