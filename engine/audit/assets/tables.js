// Tables that sort by any column with a `key`. Each cell carries its heading, for a narrow window to show.

const FIRST_ROWS = 200;

/** @type {<Row>(columns: Column<Row>[], cell: (column: Column<Row>) => Content) => HTMLElement} */
const tableRow = (columns, cell) =>
  element(
    "tr",
    {},
    columns.map((column) => element("td", { "data-heading": column.heading }, cell(column))),
  );

/** @type {<Row>(body: HTMLElement, columns: Column<Row>[], rows: Row[]) => void} */
function fillRows(body, columns, rows) {
  const hold = (/** @type {HTMLElement} */ more) =>
    element("tr", {}, element("td", { colspan: columns.length }, more));
  fill(
    body,
    unfolding(rows, FIRST_ROWS, (row) => tableRow(columns, (column) => column.cell(row)), hold),
  );
}

/** @type {(a: number | string, b: number | string) => number} */
const compare = (a, b) => Number(a > b) - Number(a < b);

/**
 * Names go up first and numbers down. A second click turns the order round.
 * @type {<Row>(heading: HTMLElement, key: (row: Row) => number | string, rows: Row[]) => Row[]}
 */
function sortUnder(heading, key, rows) {
  const was = heading.getAttribute("aria-sort");
  const ascends = was ? was === "descending" : rows.some((row) => typeof key(row) === "string");
  heading.parentElement?.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
  return [...rows].sort((a, b) => (ascends ? 1 : -1) * compare(key(a), key(b)));
}

/** @type {<Row>(columns: Column<Row>[], rows: Row[]) => HTMLElement} */
function table(columns, rows) {
  const body = element("tbody", {});
  const headings = columns.map(({ heading, key }) => {
    const cell = element("th", { scope: "col" });
    fill(cell, key ? button(heading, () => fillRows(body, columns, sortUnder(cell, key, rows))) : heading);
    return cell;
  });
  fillRows(body, columns, rows);
  const totals =
    columns.some(({ total }) => total) &&
    element(
      "tfoot",
      {},
      tableRow(columns, ({ total }) => total),
    );
  return element(
    "div",
    { class: "scrolling" },
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body, totals),
  );
}
