// The model before and after: its cost, its ops, and what it takes to repeat the run.

/** @param {AuditedModel} model */
const nodeCount = (model) => model.nodes + model.function_nodes;

/** @type {(title: string, before: number, after: number, meaning: string) => HTMLElement} */
function costCard(title, before, after, meaning) {
  const share =
    before > 0 &&
    after !== before &&
    ` (${signed(Number(((100 * (after - before)) / before).toPrecision(2)))}%)`;
  return element(
    "section",
    {},
    element("h3", {}, title),
    element("p", { class: "figures" }, `${number(before)} → `, element("b", {}, number(after))),
    paragraph(after === before ? "No change" : signed(after - before), share, faint(` ${meaning}`)),
  );
}

function showCost() {
  const { input, frozen, output } = audit;
  fill(
    byId("cost"),
    costCard(
      "Nodes",
      nodeCount(input),
      nodeCount(output),
      `since loading; ${number(frozen.nodes)} in the frozen graph`,
    ),
    costCard("Bytes", frozen.bytes, output.bytes, "since freezing"),
    costCard("Flops", frozen.flops, output.flops, "since freezing; an unknown dimension counts as 1"),
  );
}

function showOps() {
  const [before, after] = [audit.input, audit.output].map((model) => new Map(Object.entries(model.ops)));
  const rows = [...new Set([...before.keys(), ...after.keys()])]
    .map((op) => ({ op, counts: [before.get(op) ?? 0, after.get(op) ?? 0] }))
    .sort((a, b) => Math.max(...b.counts) - Math.max(...a.counts));
  const bar = (/** @type {number} */ count) =>
    element("div", { style: `width: ${(100 * count) / Math.max(...rows[0].counts)}%` });
  /** @type {(heading: string, model: AuditedModel, side: number) => Column<typeof rows[0]>} */
  const counts = (heading, model, side) => ({
    heading,
    cell: (row) => number(row.counts[side]),
    key: (row) => row.counts[side],
    total: number(nodeCount(model)),
  });
  /** @type {Column<typeof rows[0]>[]} */
  const columns = [
    { heading: "Op", cell: ({ op }) => op, key: ({ op }) => op, total: "All" },
    counts("Loaded", audit.input, 0),
    counts("Result", audit.output, 1),
    { heading: "", cell: (row) => element("div", { class: "bars" }, row.counts.map(bar)) },
  ];
  fill(byId("ops"), element("h2", {}, "Ops"), table(columns, rows));
}

function showParticulars() {
  const { input, output, boundary, options, packs } = audit;
  document.title = `graft: ${input.path}`;
  fill(byId("paths"), input.path, output.path && ` → ${output.path}`);
  const tensors = (/** @type {string[]} */ names) =>
    commaList(names, FIRST_ROWS, (name) => nodeLink(name, ""));
  /** @type {(term: string, value: Content) => [string, Content]} */
  const entry = (term, value) => [term, value];
  append(
    byId("particulars"),
    definitions([
      ["Inputs", tensors(boundary.inputs)],
      ["Outputs", tensors(boundary.outputs)],
      ["Run first", tensors(boundary.initializers)],
      ...Object.entries(options).map(([flag, values]) => entry(`--${flag}`, values.join(", "))),
      ...packs.map((pack) => entry(`${pack.name} ${pack.version}`, pack.sha256)),
      ["Input SHA-256", input.sha256],
      ["Output SHA-256", output.sha256],
      ["graft", audit.graft_version],
    ]),
  );
}
