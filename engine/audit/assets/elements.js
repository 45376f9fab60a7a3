// Every part of the page is made here, from text nodes and attributes. Nothing is ever parsed as HTML, so
// names from a model stay text.

const UNFOLDED_AT_ONCE = 500;

/** @type {(parent: ParentNode, content: Content) => void} */
function append(parent, content) {
  if (Array.isArray(content)) for (const part of content) append(parent, part);
  else if (content instanceof Node) parent.append(content);
  else if (content || content === 0) parent.append(String(content));
}

/** @type {<E extends Element>(made: E, attributes: Record<string, string | number>, content: Content) => E} */
function filled(made, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  append(made, content);
  return made;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...content: Content[]) => HTMLElement} */
const element = (tag, attributes, ...content) => filled(document.createElement(tag), attributes, content);

/** @type {(tag: string, attributes: Record<string, string | number>, ...content: Content[]) => SVGElement} */
const shape = (tag, attributes, ...content) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(parent: Element, ...content: Content[]) => void} */
function fill(parent, ...content) {
  parent.replaceChildren();
  append(parent, content);
}

/** @param {Content[]} content */
const paragraph = (...content) => element("p", {}, content);

/** @param {Content[]} content */
const faint = (...content) => element("span", { class: "faint" }, content);

/** @type {(text: Content, act: () => void, style?: string) => HTMLElement} */
function button(text, act, style = "") {
  const made = element("button", { type: "button", class: style }, text);
  made.addEventListener("click", act);
  return made;
}

/**
 * The first items, and a button that puts more in its place. `hold` wraps the button where it cannot stand
 * alone, as among a table's rows.
 * @template Item
 * @param {Item[]} items
 * @param {number} first
 * @param {(item: Item, place: number) => Content} show
 * @param {(more: HTMLElement) => HTMLElement} hold
 */
function unfolding(items, first, show, hold = (more) => element("span", {}, " ", more)) {
  /** @type {(start: number, end: number) => Content} */
  function part(start, end) {
    const shown = items.slice(start, end).map((item, place) => show(item, start + place));
    if (end >= items.length) return shown;
    const holder = hold(button(`and ${number(items.length - end)} more`, unfold, "more"));
    function unfold() {
      const next = document.createDocumentFragment();
      append(next, part(end, end + UNFOLDED_AT_ONCE));
      const focused = next.querySelector("a");
      holder.replaceWith(next);
      focused?.focus({ preventScroll: true });
    }
    return [shown, holder];
  }
  return part(0, first);
}

/** @type {<Item>(items: Item[], first: number, show: (item: Item) => Content) => Content} */
const commaList = (items, first, show) =>
  items.length > 0 && unfolding(items, first, (item, place) => [place > 0 && ", ", show(item)]);

/**
 * Terms and their values, without those that have no value.
 * @param {[string, Content][]} entries
 */
function definitions(entries) {
  const given = entries.filter(([, value]) => value);
  return element(
    "dl",
    {},
    given.map(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]),
  );
}
