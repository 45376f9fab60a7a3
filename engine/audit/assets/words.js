// Numbers and names as the page writes them.

/** @param {number} count */
const number = (count) => count.toLocaleString("en-US");

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} change */
const signed = (change) => (change > 0 ? "+" : "") + number(change);

/** @param {number[]} counts */
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

/** @type {(text: string, width: number) => string} */
const shortened = (text, width) => (text.length <= width ? text : `…${text.slice(1 - width)}`);

/**
 * Inlining puts the same long scopes before most names, and they would drown the rest.
 * @param {string} text
 */
const brief = (text) => text.replace(/\b((Stateful)?PartitionedCall(_\d+)?\/)+/g, "…/");

/** @param {string[]} ids */
const overriding = (ids) => ids.length > 0 && faint(` overrides ${ids.join(", ")}`);
