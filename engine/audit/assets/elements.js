// Every part of the page is made here, from text nodes and attributes. Nothing is ever parsed as HTML, so
// names from a model stay text.

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) made.append(child);
  return made;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const byId = (id) => document.getElementById(id);

function fill(id, ...children) {
  byId(id).replaceChildren();
  filled(byId(id), {}, children);
}

const number = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (text, width) => (text.length <= width ? text : "…" + text.slice(1 - width));

/** Inlining puts the same long scopes before most names, and they would drown the rest. */
const brief = (text) => text.replace(/\b((Stateful)?PartitionedCall(_\d+)?\/)+/g, "…/");

/** The address holds the view, so that the back button and links to a firing work. */
const address = (view) => "#" + new URLSearchParams(Object.entries(view).filter(([, value]) => value !== ""));
const link = (view, text, attributes = {}) => element("a", { href: address(view), ...attributes }, text);

function table(headings, rows) {
  const cell = (content) => element("td", {}, content);
  return element("table", {},
    element("thead", {}, element("tr", {}, headings.map((heading) => element("th", {}, heading)))),
    element("tbody", {}, rows.map((row) => element("tr", {}, row.map(cell)))));
}

/** Terms and their values for a <dl>, without those that have no value. */
const definitions = (entries) =>
  entries
    .filter(([, value]) => value?.length)
    .map(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
