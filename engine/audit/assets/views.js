// The address holds the view, so that a link to it can be passed on. Each entry of the browser's history also
// keeps what was drawn and where the reader was, so that Back returns to the same place.

/** @type {View} */
const WHOLE_VIEW = { node: "", function: "", rule: "", round: "", firing: "", page: "" };

/** @type {() => View} */
const currentView = () => ({
  ...WHOLE_VIEW,
  ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
});

/** @param {Partial<View>} view */
const address = (view) => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value !== ""))}`;

/** @type {(view: Partial<View>, text: Content, attributes?: Record<string, string>) => HTMLElement} */
const link = (view, text, attributes = {}) => element("a", { href: address(view), ...attributes }, text);

/** @type {(name: string, owner: string | null, style?: string) => HTMLElement} */
const nodeLink = (name, owner, style = "") =>
  link({ node: name, function: owner ?? "" }, brief(name), { title: name, class: `name ${style}` });

/** @type {(index: number, text: Content) => HTMLElement} */
const firingLink = (index, text) => link({ firing: String(index) }, text);

/** @typedef {{ drawn: HTMLElement, pages: HTMLElement, top?: number, focused?: Element | null }} Visit */

class Visits {
  /** @type {Map<number, Visit>} */
  #byEntry = new Map();
  /** @type {Visit | undefined} */
  #current;
  #draw;
  #show;

  /**
   * @param {(view: View) => Visit} draw
   * @param {(view: View, visit: Visit) => void} show
   */
  constructor(draw, show) {
    this.#draw = draw;
    this.#show = show;
    history.scrollRestoration = "manual";
    addEventListener("popstate", () => this.#arrive());
    this.#arrive();
  }

  /** @type {(view: View, replacesLast?: boolean) => void} */
  go(view, replacesLast = false) {
    if (replacesLast) this.#byEntry.delete(history.state);
    history[replacesLast ? "replaceState" : "pushState"](null, "", address(view));
    this.#arrive();
  }

  #arrive() {
    const isFirst = this.#current === undefined;
    if (this.#current) Object.assign(this.#current, { top: scrollY, focused: document.activeElement });
    // A count would start again after a reload, while the browser keeps the entries.
    if (history.state === null) history.replaceState(Math.random(), "");
    const visit = this.#byEntry.get(history.state) ?? this.#draw(currentView());
    this.#byEntry.set(history.state, visit);
    this.#current = visit;
    this.#show(currentView(), visit);
    if (visit.focused instanceof HTMLElement) visit.focused.focus({ preventScroll: true });
    if (visit.top !== undefined) scrollTo(0, visit.top);
    else if (!isFirst || location.hash !== "") byId("search").scrollIntoView();
  }
}
