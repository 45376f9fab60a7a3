// Unpacks what graft wrote into the page. Only what is shown is ever unpacked.

const PHRASE_KINDS = ["words", "name", "function", "more"];

/** @type {PackedReport} */
const packed = JSON.parse(byId("data").textContent ?? "");
const { audit, texts } = packed;

/** @type {(index: number) => Firing} */
function firingAt(index) {
  const [rule, round, owner, removed, added, changed, evidence] = packed.firings[index];
  const names = (/** @type {number[]} */ places) => places.map((place) => texts[place]);
  const lists = { removed: names(removed), added: names(added), changed: names(changed) };
  return { index, rule: texts[rule], round, owner: texts[owner], evidence, ...lists };
}

/** @type {(phrases: number[]) => Phrase[]} */
const sentenceOf = (phrases) =>
  phrases.map((phrase) => ({ text: texts[phrase >> 2], kind: PHRASE_KINDS[phrase & 3] }));

/** @type {(place: number) => NodeHistory} */
function historyAt(place) {
  const [name, owner, fate, headline, events, failedChecks] = packed.histories[place];
  return {
    name: texts[name],
    owner: owner === null ? null : texts[owner],
    fate: texts[fate],
    headline: sentenceOf(headline),
    events,
    failedChecks: failedChecks.map(([sentence, message]) => ({ sentence: sentenceOf(sentence), message })),
  };
}

/**
 * A history's own events, then those that graft linked to the last of them.
 * @param {NodeHistory} history
 */
function eventsOf({ events }) {
  const all = events.map((place) => packed.events[place]);
  for (let next = all.at(-1)?.[3]; next !== undefined; next = packed.events[next][3])
    all.push(packed.events[next]);
  return all;
}

/** @type {(firing: Firing, evidence: PackedEvidence) => Side[]} */
function sidesOf(firing, [, inputs, before, after]) {
  const outside = new Map(
    inputs.map(([id, port, name, type]) => [`${id}:${port}`, { name: texts[name], type: texts[type] }]),
  );
  const fates = new Map();
  for (const fate of /** @type {const} */ (["removed", "added", "changed"])) {
    for (const name of firing[fate]) fates.set(name, fate);
  }
  /** @type {(node: PackedNode) => DrawnNode} */
  const unpack = ([id, name, op, particulars, inputs, controls]) => {
    const fate = fates.get(texts[name]) ?? "";
    return { id, inputs, controls, fate, name: texts[name], op: texts[op], particulars: texts[particulars] };
  };
  return [before, after].map(([nodes, results]) => ({
    owner: firing.owner,
    nodes: nodes.map(unpack),
    results,
    outside,
  }));
}

/** For each rule, its firings in each round. Round 0 has the engine's steps. */
function countFirings() {
  /** @type {Map<string, Map<number, number>>} */
  const byRule = new Map(audit.rules.map(({ rule }) => [rule, new Map()]));
  for (const [rule, round] of packed.firings) {
    const counts = byRule.get(texts[rule]);
    counts?.set(round, (counts.get(round) ?? 0) + 1);
  }
  return byRule;
}

const firingCounts = countFirings();
const firedRounds = [...new Set(packed.firings.map(([, round]) => round))].sort((a, b) => a - b);
const stepCount = packed.firings.filter(([, round]) => round === 0).length;
const ruleFiringCount = packed.firings.length - stepCount;
