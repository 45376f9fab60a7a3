// Finds firings and shows a page of them. Only that page is ever unpacked or drawn.

const PAGE_SIZE = 20;
const MOST_NAMES = 12;

// A firing is an array with these fields, as report.cpp packs it. Texts are indices into `texts`.
const [RULE, ROUND, FUNCTION, REMOVED, ADDED, CHANGED, SUCCESSORS, EVIDENCE] = Array(8).keys();
const { audit, firings, texts } = JSON.parse(byId("data").textContent);
const rulesById = new Map(audit.rules.map((rule) => [rule.rule, rule]));
const lowerTexts = texts.map((text) => text.toLowerCase());

function currentView() {
  const view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { node: "", rule: "", round: "", firing: "", page: "", ...view };
}

/** Says of a text's index whether the text holds `query`. */
function searchFor(query) {
  const wanted = query.trim().toLowerCase();
  const hits = Uint8Array.from(lowerTexts, (text) => wanted !== "" && text.includes(wanted));
  return (text) => hits[text] === 1;
}

function findFirings(view, isHit) {
  const names = (firing) =>
    firing[REMOVED].some(isHit) || firing[ADDED].some(isHit) || firing[CHANGED].some(isHit);
  const found = [];
  firings.forEach((firing, index) => {
    if (view.firing !== "" && index !== Number(view.firing)) return;
    if (view.rule !== "" && texts[firing[RULE]] !== view.rule) return;
    if (view.round !== "" && firing[ROUND] !== Number(view.round)) return;
    if (view.node.trim() === "" || names(firing)) found.push(index);
  });
  return found;
}

/** A step may name thousands of nodes, so those that were searched for come first. */
function nameList(names, isHit, successors = new Map()) {
  const shown = [...names.filter(isHit), ...names.filter((name) => !isHit(name))].slice(0, MOST_NAMES);
  const items = shown.map((name, place) => [
    place > 0 && ", ",
    link({ node: texts[name] }, brief(texts[name]), { class: isHit(name) ? "found" : "", title: texts[name] }),
    successors.has(name) && element("span", { class: "faint" }, ` → ${brief(texts[successors.get(name)])}`),
  ]);
  return names.length > shown.length ? [items, ` and ${number(names.length - shown.length)} more`] : items;
}

function drawEvidence(firing) {
  const [, inputs, before, after] = firing[EVIDENCE];
  const outside = new Map(inputs.map(([id, port, name, type]) =>
    [`${id}:${port}`, { name: texts[name], type: texts[type] }]));
  const fates = new Map([[REMOVED, "removed"], [ADDED, "added"], [CHANGED, "changed"]]
    .flatMap(([field, fate]) => firing[field].map((name) => [name, fate])));
  const unpack = ([nodes, results]) => ({
    results,
    nodes: nodes.map(([id, name, op, particulars, sources, controlInputs]) => ({
      id, controlInputs, inputs: sources, fate: fates.get(name) ?? "",
      name: texts[name], op: texts[op], particulars: texts[particulars],
    })),
  });
  return [drawSide("Before", unpack(before), outside), drawSide("After", unpack(after), outside)];
}

const roundName = (round) => (round === 0 ? "Engine steps" : `Round ${round}`);

function firingCard(index, isHit) {
  const firing = firings[index];
  const rule = rulesById.get(texts[firing[RULE]]) ?? { rule: texts[firing[RULE]] };
  const isCulprit = audit.verification.culprit?.index === index;
  const bindings = firing[EVIDENCE]?.[0] ?? [];
  const place = [firing[ROUND] > 0 && `round ${firing[ROUND]}`, texts[firing[FUNCTION]] && `in ${texts[firing[FUNCTION]]}`];
  return element("article", { class: isCulprit ? "culprit" : "" },
    element("div", { class: "heading" }, link({ firing: index }, `#${index}`), element("b", {}, rule.rule),
      element("span", { class: "faint" }, place.filter(Boolean).join(", ")),
      isCulprit && element("strong", {}, "The first firing at fault")),
    element("div", {}, firing[EVIDENCE] && drawEvidence(firing),
      element("dl", {}, definitions([
        ["Removed", nameList(firing[REMOVED], isHit, new Map(firing[SUCCESSORS]))],
        ["Added", nameList(firing[ADDED], isHit)],
        ["Changed", nameList(firing[CHANGED], isHit)],
      ]))),
    element("div", { class: "source" }, element("code", { class: "faint" }, rule.source ?? "A step of the engine"),
      rule.text ? element("pre", {}, rule.text) : element("p", {}, rule.description),
      element("dl", {}, definitions(bindings.map(([name, value]) => [texts[name], brief(texts[value])])))));
}

function showFirings() {
  const view = currentView();
  const isHit = searchFor(view.node);
  const found = findFirings(view, isHit);
  const lastPage = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const page = Math.min(Math.max(1, Math.floor(view.page) || 1), lastPage);
  const first = (page - 1) * PAGE_SIZE;
  const shown = found.slice(first, first + PAGE_SIZE);
  for (const field of ["node", "rule", "round"]) if (byId(field).value !== view[field]) byId(field).value = view[field];
  fill("found", found.length > 0 ? `${number(first + 1)}–${number(first + shown.length)} of ${number(found.length)}` : "No firing");
  fill("firings", shown.map((index) => firingCard(index, isHit)));
  for (const [id, target] of [["previous", page - 1], ["next", page + 1]]) {
    byId(id).disabled = target < 1 || target > lastPage;
    byId(id).onclick = () => (location.hash = address({ ...view, page: target }));
  }
}

function offerFilters(rounds) {
  const option = (value, text) => element("option", { value }, text);
  const fired = audit.rules.filter((rule) => rule.firings > 0);
  fill("rule", option("", "All rules"), fired.map(({ rule }) => option(rule, rule)));
  fill("round", option("", "All rounds"), rounds.map((round) => option(round, roundName(round))));
  for (const field of ["node", "rule", "round"]) {
    byId(field).addEventListener("input", () => {
      const view = { ...currentView(), [field]: byId(field).value, firing: "", page: "" };
      history.replaceState(null, "", address(view));
      showFirings();
    });
  }
}

function start() {
  const byRound = new Map();
  for (const firing of firings) {
    const rule = texts[firing[RULE]];
    const counts = byRound.get(rule) ?? byRound.set(rule, new Map()).get(rule);
    counts.set(firing[ROUND], (counts.get(firing[ROUND]) ?? 0) + 1);
  }
  const rounds = [...new Set(firings.map((firing) => firing[ROUND]))].sort((a, b) => a - b);
  const culprit = firings[audit.verification.culprit?.index];
  showVerdict(audit, culprit?.[EVIDENCE] && drawEvidence(culprit));
  showChecks(audit);
  showOps(audit);
  showRules(audit, byRound, rounds);
  showParticulars(audit);
  offerFilters(rounds);
  showFirings();
  if (location.hash !== "") byId("firings-start").scrollIntoView();
  addEventListener("hashchange", () => {
    showFirings();
    byId("firings-start").scrollIntoView();
  });
}

start();
