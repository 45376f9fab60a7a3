// Lays out one side of a firing as boxes, with data flowing from left to right.

const BOX = { width: 190, height: 38, columnGap: 28, rowGap: 8, characters: 26 };

/**
 * A scalar by its value, and any other constant by its shape.
 * @param {string} particulars
 */
const constantTitle = (particulars) =>
  `Const ${particulars.replace(/^\w+(\[\] )?/, "").replace(/\] .*/, "]")}`;

/** @type {(name: string, title: string, tooltip: string[], style: string) => Box} */
function newBox(name, title, tooltip, style) {
  return {
    name,
    title,
    tooltip: [name, ...tooltip].join("\n").trim(),
    classes: [style],
    edges: [],
    depth: 0,
    x: 0,
    y: 0,
  };
}

/**
 * The side's last nodes, and as many of the outside tensors that they read. Each comes after its sources.
 * @type {(side: Side, most: number) => Box[]}
 */
function boxesOf(side, most) {
  /** @type {Map<number, Box>} */
  const inside = new Map();
  /** @type {Map<string, Box>} */
  const borrowed = new Map();
  const boxAt = (/** @type {Port} */ [id, port]) => {
    const key = `${id}:${port}`;
    const tensor = side.outside.get(key);
    if (tensor && !inside.has(id) && !borrowed.has(key) && borrowed.size < most)
      borrowed.set(key, newBox(tensor.name, tensor.type, [tensor.type], "outside"));
    return inside.get(id) ?? borrowed.get(key);
  };
  for (const { id, name, op, particulars, fate, inputs, controls } of side.nodes.slice(-most)) {
    const box = newBox(name, op === "Const" ? constantTitle(particulars) : op, [op, particulars], fate);
    const edges = [
      ...inputs.map((input) => ({
        from: boxAt(input),
        port: inside.has(input[0]) ? input[1] : 0,
        isControl: false,
      })),
      ...controls.map((source) => ({ from: inside.get(source), port: 0, isControl: true })),
    ];
    box.edges = edges.flatMap(({ from, ...edge }) => (from ? [{ from, ...edge }] : [])).slice(0, 2 * most);
    inside.set(id, box);
  }
  for (const result of side.results) boxAt(result)?.classes.push("result");
  return [...borrowed.values(), ...inside.values()];
}

/**
 * From the right, with each box one column before its first reader.
 * @param {Box[]} boxes
 */
function columnsOf(boxes) {
  for (const box of [...boxes].reverse()) {
    for (const { from } of box.edges) from.depth = Math.max(from.depth, box.depth + 1);
  }
  const length = Math.max(...boxes.map((box) => box.depth)) + 1;
  return Array.from({ length }, (_, depth) => boxes.filter((box) => box.depth === depth));
}

/**
 * Puts each box level with its first reader where there is room, and gives the size of the whole.
 * @param {Box[]} boxes
 */
function arrange(boxes) {
  const columns = columnsOf(boxes);
  const step = BOX.height + BOX.rowGap;
  const height = Math.max(...columns.map((column) => column.length)) * step;
  let turn = 0;
  for (const column of columns) {
    column.sort((a, b) => (a.turn ?? turn) - (b.turn ?? turn));
    let free = 0;
    column.forEach((box, row) => {
      box.x = (columns.length - 1 - box.depth) * (BOX.width + BOX.columnGap) + 2;
      const wanted = box.wanted ?? (height - column.length * step) / 2;
      box.y = Math.min(Math.max(wanted, free), height - (column.length - row) * step);
      free = box.y + step;
      box.edges.forEach(({ from }, slot) => {
        from.turn ??= turn++;
        from.wanted ??= box.y + (slot - (box.edges.length - 1) / 2) * step;
      });
    });
  }
  return { width: columns.length * (BOX.width + BOX.columnGap) - BOX.columnGap + 4, height };
}
