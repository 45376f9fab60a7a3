// Draws a view: the answer to its search, and one page of its firings.

const PAGE_SIZE = 20;

/**
 * The firings of the histories that were found, or else those that name a candidate.
 * @param {Answer} answer
 */
function firingsBehind({ histories, candidates }) {
  const events = [
    ...histories.flatMap(eventsOf),
    ...candidates.flatMap(({ events }) => events.map((place) => packed.events[place])),
  ];
  return [...new Set(events.map(([firing]) => firing))].sort((a, b) => a - b);
}

/** @type {(view: View, index: number) => boolean} */
function passesFilters(view, index) {
  const [rule, round] = packed.firings[index];
  const fits = (/** @type {string} */ wanted, /** @type {string | number} */ value) =>
    wanted === "" || wanted === String(value);
  return fits(view.firing, index) && fits(view.rule, texts[rule]) && fits(view.round, round);
}

/**
 * The view's page of the firings, with the words and links that lead to the other pages.
 * @type {(view: View, found: number[]) => { shown: number[], pages: HTMLElement }}
 */
function pageOf(view, found) {
  const last = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const page = Math.min(Math.max(1, Math.floor(Number(view.page)) || 1), last);
  const first = (page - 1) * PAGE_SIZE;
  const shown = found.slice(first, first + PAGE_SIZE);
  const range = found.length > 0 ? `${number(first + 1)}–${number(first + shown.length)} of ` : "";
  /** @type {(id: string, text: string, target: number) => HTMLElement} */
  const turn = (id, text, target) =>
    target < 1 || target > last
      ? element("a", { id }, text)
      : link({ ...view, page: String(target) }, text, { id });
  const count = element("span", { id: "found" }, range + counted(found.length, "firing"));
  const all = address({ ...view, page: "" }) !== "#" && link({ page: "1" }, "Show all");
  return {
    shown,
    pages: element(
      "span",
      {},
      all,
      count,
      turn("previous", "Previous", page - 1),
      turn("next", "Next", page + 1),
    ),
  };
}

/** @param {View} view */
function drawView(view) {
  const answer = view.node.trim() === "" ? null : answerTo(view.node, view.function);
  const found = answer ? firingsBehind(answer) : [...packed.firings.keys()];
  const { shown, pages } = pageOf(
    view,
    found.filter((index) => passesFilters(view, index)),
  );
  const sought = new Set(answer ? [...answer.histories, ...answer.candidates].map(({ name }) => name) : []);
  const cards = shown.map((index) => firingCard(firingAt(index), sought));
  const key =
    cards.length > 0 &&
    filled(drawingKey(), {}, element("span", {}, "→ leads to what stands there in the result"));
  return { pages, drawn: element("div", {}, answer && showAnswer(view.node, answer), key, cards) };
}
