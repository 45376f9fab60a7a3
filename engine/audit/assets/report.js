// Starts the page, and ties the search bar to the view.

const FIELDS = /** @type {const} */ (["node", "rule", "round"]);
const TYPING_PAUSE_MS = 1500;

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {(view: View, visit: Visit) => void} */
function showView(view, { drawn, pages }) {
  const turner = byId("pages").contains(document.activeElement) && document.activeElement?.id;
  for (const id of FIELDS) if (field(id).value !== view[id]) field(id).value = view[id];
  fill(byId("results"), drawn);
  fill(byId("pages"), pages);
  if (turner) byId(turner).focus({ preventScroll: true });
}

/** @param {Visits} visits */
function offerFilters(visits) {
  for (const id of ["rule", "round"]) {
    field(id).addEventListener("change", () =>
      visits.go({ ...currentView(), [id]: field(id).value, firing: "", page: "" }),
    );
  }
}

function listFilters() {
  const option = (/** @type {string | number} */ value, /** @type {string} */ text) =>
    element("option", { value }, text);
  const fired = audit.rules.filter((rule) => rule.firings > 0);
  fill(
    byId("rule"),
    option("", "All rules"),
    fired.map(({ rule }) => option(rule, rule)),
  );
  fill(
    byId("round"),
    option("", "All rounds"),
    firedRounds.map((round) => option(round, round > 0 ? `Round ${round}` : "Engine steps")),
  );
}

/**
 * One search is one step for Back, however many keys it took. Enter, a pause or another name begins the next.
 * @param {Visits} visits
 */
function offerSearch(visits) {
  let typed = { entry: null, time: 0 };
  field("node").addEventListener("change", () => (typed = { entry: null, time: 0 }));
  field("node").addEventListener("input", ({ timeStamp: time }) => {
    const [view, node] = [currentView(), field("node").value];
    const isEdit = node.startsWith(view.node) || (node !== "" && view.node.slice(0, -1) === node);
    const goesOn = isEdit && typed.entry === history.state && time - typed.time < TYPING_PAUSE_MS;
    visits.go({ ...view, node, function: "", firing: "", page: "" }, goesOn);
    typed = { entry: history.state, time };
  });
}

/** The bar's height depends on the window's width, and the style sheet keeps what has the focus below it. */
function measureBar() {
  const measure = () => document.body.style.setProperty("--bar", `${byId("bar").offsetHeight}px`);
  new ResizeObserver(measure).observe(byId("bar"));
}

function start() {
  showVerdict();
  showBaseline();
  showChecks();
  showCost();
  showOps();
  showRules();
  showParticulars();
  listFilters();
  measureBar();
  const visits = new Visits(drawView, showView);
  offerFilters(visits);
  offerSearch(visits);
}

start();
