// Shows what became of a node, in the sentences that `graft why` prints.

const FIRST_HISTORIES = 10;
const FIRST_EVENTS = 12;
const FIRST_CANDIDATES = 12;

/** @type {(sentence: Phrase[], owner: string | null, firing?: number) => Content} */
function showSentence(sentence, owner, firing = 0) {
  return sentence.map(({ text, kind }) => {
    if (kind === "name") return nodeLink(text, owner);
    if (kind === "function") return nodeLink(text, "");
    return kind === "more" ? firingLink(firing, text) : text;
  });
}

/**
 * With the port that was asked about on the stand-in, which is the second name, unless either name has one.
 * @type {(history: NodeHistory, port: number) => Phrase[]}
 */
function headlineFor({ name, headline }, port) {
  const standIn = headline.filter(({ kind }) => kind === "name")[1];
  if (port === 0 || !standIn || hasPort(name) || hasPort(standIn.text)) return headline;
  return headline.map((phrase) =>
    phrase === standIn ? { ...phrase, text: `${phrase.text}:${port}` } : phrase,
  );
}

/** @param {PackedReport["events"][0]} event */
function showEvent([index, sentence]) {
  const [rule, , owner] = packed.firings[index];
  return element(
    "li",
    {},
    firingLink(index, `Firing ${index}: ${texts[rule]}`),
    audit.verification.culprit?.index === index && element("strong", {}, "The first firing at fault"),
    element("span", {}, showSentence(sentenceOf(sentence), texts[owner], index)),
  );
}

/** @type {(history: NodeHistory, port: number) => HTMLElement} */
function showHistory(history, port) {
  const { name, owner, fate, failedChecks } = history;
  const events = unfolding(eventsOf(history), FIRST_EVENTS, showEvent, (more) => element("li", {}, more));
  return element(
    "section",
    { class: `history ${fate}` },
    element("h2", {}, showSentence(headlineFor(history, port), owner)),
    brief(name) !== name && paragraph(element("code", { class: "faint" }, name)),
    element("ol", {}, events),
    failedChecks.map(({ sentence, message }) =>
      element("p", { class: "failed" }, showSentence(sentence, owner), message && `: ${message}`),
    ),
  );
}

/** @param {NodeHistory} history */
const showCandidate = ({ name, owner }) =>
  element(
    "li",
    {},
    element(
      "span",
      {},
      link({ node: name, function: owner ?? "" }, name, { class: "name" }),
      owner && faint(` in ${owner}`),
    ),
  );

/** @type {(query: string, answer: Answer) => HTMLElement} */
function showCandidates(query, { candidates, isAmbiguous }) {
  const names = counted(candidates.length, "name");
  return element(
    "section",
    { class: "candidates" },
    element("h2", {}, isAmbiguous ? `Several names end in '${query}'` : `No such node: '${query}'`),
    candidates.length > 0 && paragraph(isAmbiguous ? `Choose one of ${names}.` : `It is a part of ${names}.`),
    element(
      "ul",
      {},
      unfolding(candidates, FIRST_CANDIDATES, showCandidate, (more) => element("li", {}, more)),
    ),
  );
}

/** @type {(query: string, answer: Answer) => Content} */
function showAnswer(query, answer) {
  if (answer.histories.length === 0) return showCandidates(query.trim(), answer);
  return unfolding(
    answer.histories,
    FIRST_HISTORIES,
    (history) => showHistory(history, answer.port),
    paragraph,
  );
}
