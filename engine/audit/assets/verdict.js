// The top of the page: whether the result was accepted, and on what grounds.

const HEADLINES = {
  equivalent: "Equivalent",
  different: "Different",
  partial: "Partly verified",
  unverified: "Not verified",
  off: "Verification was off",
};
const FIRST_SENTENCES = 20;

/** The flags that put the user's tolerance in place of graft's. */
const toleranceFlags = ["atol", "rtol"]
  .flatMap((flag) => audit.options[flag]?.map((value) => `--${flag} ${value}`) ?? [])
  .join(" ");

/** @param {Difference} difference */
function describeDifference({ output, element: indices, expected, actual }) {
  const place = indices?.length ? `[${indices.join(", ")}]` : "";
  return element("code", {}, `${brief(output)}${place}: expected ${expected}, got ${actual}`);
}

/** @param {Verdict} verdict */
function describeError({ max_error: error, max_error_output: output, difference }) {
  if (error === 0) return difference ? "" : " There was no difference.";
  const size =
    error === null ? "not finite" : error < 1e-3 ? error.toExponential(1) : Number(error.toPrecision(2));
  return ` The largest error is ${size}${output ? `, in ${output}` : ""}.`;
}

/**
 * The basis is that of an agreement, so a verdict of "different" has none.
 * @param {Verdict} verdict
 */
function describeTolerance({ status, basis }) {
  const parts = [status !== "different" && basis.tolerance, toleranceFlags && `set by ${toleranceFlags}`];
  return parts.some(Boolean) ? ` Tolerance: ${parts.filter(Boolean).join(", ")}.` : "";
}

/** @param {Verdict} verdict */
function describeComparison(verdict) {
  if (verdict.status === "off") return "Nothing compared the result with the model as loaded.";
  const checked = verdict.outputs.filter((output) => output.checked).length;
  const outputs = `${number(checked)} of ${counted(verdict.outputs.length, "output")}`;
  if (checked === 0) return `Compared ${outputs}.`;
  if (verdict.trials === 0) return `Found ${outputs} to be the same computation, which needs no trial.`;
  return `Compared ${outputs} over ${counted(verdict.trials, "trial")}.${describeError(verdict)}${describeTolerance(verdict)}`;
}

/** @param {Verdict} verdict */
function describeCoverage({ status, firings_checked: checked, firings_unchecked: unchecked }) {
  if (status === "off" || packed.firings.length === 0) return [];
  const unreached = ruleFiringCount - checked - sum(Object.values(unchecked));
  const parts = [
    `${number(checked)} checked one by one`,
    ...Object.entries(unchecked).map(([reason, count]) => `${number(count)} not checked alone (${reason})`),
    unreached > 0 && `${number(unreached)} that checking did not reach`,
    stepCount > 0 &&
      `${counted(stepCount, "step")} of the engine, which only the comparison of outputs covers`,
  ];
  return [`Of ${counted(packed.firings.length, "firing")}: ${parts.filter(Boolean).join("; ")}.`];
}

/** @param {Audit} audit */
function remarks({ verification: verdict, output, notes, lock_departures: departures }) {
  const defined = verdict.basis.definitions;
  return [
    describeComparison(verdict),
    ...describeCoverage(verdict),
    ...(defined.length > 0 ? [`Relies on what the packs define: ${defined.join(", ")}.`] : []),
    ...(output.written ? [] : ["No model was written."]),
    ...verdict.reasons,
    ...notes.map((note) => `Note: ${note}`),
    ...departures.map(({ message }) => `Warning: ${message}`),
  ];
}

/**
 * Whatever rejected the result, apart from verification.
 * @param {Audit} audit
 */
function rejections({ stop, checks, baseline }) {
  const failed = checks.filter((check) => !check.passed && check.severity === "error").length;
  const unsettled = stop.reason === "unmet_count" ? "A rule's count was not met" : "The rules did not settle";
  return [
    stop.reason !== "stable" && unsettled,
    failed > 0 && `${counted(failed, "check")} failed`,
    baseline?.fails_baseline && "Differs from the baseline",
  ].filter(Boolean);
}

function showVerdict() {
  const { verification: verdict, stop } = audit;
  const rejected = rejections(audit);
  const isLoosened = verdict.status === "equivalent" && toleranceFlags !== "" && verdict.max_error !== 0;
  const status = HEADLINES[verdict.status] + (isLoosened ? ` within ${toleranceFlags}` : "");
  byId("verdict").className = rejected.length > 0 ? "rejected" : isLoosened ? "loosened" : verdict.status;
  fill(
    byId("verdict"),
    element("h1", {}, [...rejected, stop.reason === "stable" && status].filter(Boolean).join(". ")),
    stop.reason !== "stable" && paragraph(stop.message),
    verdict.difference && paragraph("In the model's output: ", describeDifference(verdict.difference)),
    unfolding(remarks(audit), FIRST_SENTENCES, (text) => paragraph(text)),
    verdict.culprit && describeCulprit(verdict.culprit),
  );
}
