// The card of one firing: its drawing, its nodes and its rule.

const FIRST_NAMES = 12;

const rulesById = new Map(audit.rules.map((rule) => [rule.rule, rule]));

/**
 * A step may name thousands of nodes, so those that were searched for come first.
 * @type {(firing: Firing, names: string[], sought: Set<string>, after?: (name: string) => Content) => Content}
 */
function nameList({ owner }, names, sought, after) {
  const ordered = [...names.filter((name) => sought.has(name)), ...names.filter((name) => !sought.has(name))];
  return commaList(ordered, FIRST_NAMES, (name) => [
    nodeLink(name, owner, sought.has(name) ? "found" : ""),
    after?.(name),
  ]);
}

/** @type {(firing: Firing, name: string) => Content} */
function arrowToResult(firing, name) {
  const now = standingFor(name, firing);
  return now !== undefined && faint(" → ", now === "" ? "nothing" : nodeLink(now, firing.owner, "now"));
}

/** @param {Firing} firing */
function firingHeading({ index, rule, round, owner }) {
  return element(
    "div",
    { class: "heading" },
    firingLink(index, `#${index}`),
    element("b", {}, rule),
    faint(round > 0 ? `round ${round}` : "a step of the engine", owner && [", in ", nodeLink(owner, "")]),
    audit.verification.culprit?.index === index && element("strong", {}, "The first firing at fault"),
  );
}

/** @param {Firing} firing */
function firingSource({ rule: id, evidence }) {
  const rule = rulesById.get(id);
  return element(
    "div",
    { class: "source" },
    rule?.source && element("code", { class: "faint" }, rule.source),
    rule?.text ? element("pre", {}, rule.text) : paragraph(rule?.description),
    rule?.given && element("pre", {}, rule.given),
    definitions((evidence?.[0] ?? []).map(([name, value]) => [texts[name], brief(texts[value])])),
  );
}

/** @type {(firing: Firing, sought: Set<string>) => HTMLElement} */
function firingCard(firing, sought) {
  const names = definitions([
    ["Removed", nameList(firing, firing.removed, sought, (name) => arrowToResult(firing, name))],
    ["Added", nameList(firing, firing.added, sought)],
    ["Changed", nameList(firing, firing.changed, sought)],
  ]);
  return element(
    "article",
    audit.verification.culprit?.index === firing.index ? { class: "culprit" } : {},
    firingHeading(firing),
    element("div", { class: "change" }, drawFiring(firing), names),
    firingSource(firing),
  );
}
