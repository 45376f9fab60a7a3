// Draws one side of a firing, with data flowing from left to right.

const BOX = { width: 172, height: 36, columnGap: 28, rowGap: 8, characters: 25 };
const MOST_BOXES = 24;

/** A scalar by its value, and any other constant by its shape. */
const constantTitle = (particulars) => "Const " + particulars.replace(/^\w+(\[\] )?/, "").replace(/\] .*/, "]");

/** The side's last nodes and the outside tensors they read, each after its sources. */
function boxesOf(side, outside) {
  const boxes = [];
  const inside = new Map();
  const borrowed = new Map();
  const boxAt = ([id, port]) => {
    const key = `${id}:${port}`;
    if (inside.has(id)) return inside.get(id);
    if (!borrowed.has(key) && outside.has(key) && borrowed.size < MOST_BOXES) {
      const { name, type } = outside.get(key);
      borrowed.set(key, { name, title: type, classes: ["outside"], edges: [] });
      boxes.push(borrowed.get(key));
    }
    return borrowed.get(key);
  };
  for (const node of side.nodes.slice(-MOST_BOXES)) {
    const edges = [
      ...node.inputs.map((input) => ({ from: boxAt(input), port: inside.has(input[0]) ? input[1] : 0 })),
      ...node.controlInputs.map((id) => ({ from: inside.get(id), control: true })),
    ].filter((edge) => edge.from);
    const title = node.op === "Const" ? constantTitle(node.particulars) : node.op;
    const box = { ...node, title, classes: [node.fate], edges: edges.slice(0, 2 * MOST_BOXES) };
    inside.set(node.id, box);
    boxes.push(box);
  }
  for (const result of side.results) boxAt(result)?.classes.push("result");
  return boxes;
}

/** Puts each box one column before its first reader, and level with it where there is room. */
function arrange(boxes) {
  const columns = [];
  for (const box of boxes) box.depth = 0;
  for (const box of [...boxes].reverse()) {
    for (const { from } of box.edges) from.depth = Math.max(from.depth, box.depth + 1);
  }
  for (const box of boxes) (columns[box.depth] ??= []).push(box);
  const step = BOX.height + BOX.rowGap;
  const height = Math.max(...columns.map((column) => column.length)) * step;
  let turn = 0;
  columns.forEach((column, depth) => {
    column.sort((a, b) => (a.turn ?? turn) - (b.turn ?? turn));
    let free = 0;
    column.forEach((box, row) => {
      box.x = (columns.length - 1 - depth) * (BOX.width + BOX.columnGap) + 2;
      const wanted = box.wanted ?? (height - column.length * step) / 2;
      box.y = Math.min(Math.max(wanted, free), height - (column.length - row) * step);
      free = box.y + step;
      box.edges.forEach(({ from }, slot) => {
        from.turn ??= turn++;
        from.wanted ??= box.y + (slot - (box.edges.length - 1) / 2) * step;
      });
    });
  });
  return { width: columns.length * (BOX.width + BOX.columnGap) - BOX.columnGap + 4, height };
}

function drawEdges(box) {
  return box.edges.map(({ from, port, control }, slot) => {
    const [x1, y1] = [from.x + BOX.width, from.y + BOX.height / 2];
    const [x2, y2] = [box.x - 5, box.y + (BOX.height * (slot + 1)) / (box.edges.length + 1)];
    const middle = (x1 + x2) / 2;
    return [
      shape("path", { d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`, class: control ? "control" : "" }),
      shape("path", { d: `M${x2} ${y2 - 2.5}l5 2.5l-5 2.5z`, class: "arrow" }),
      port > 0 && shape("text", { x: x1 + 9, y: y1 - 3 }, `:${port}`),
    ];
  });
}

function drawBox(box) {
  const x = box.x + BOX.width / 2;
  const title = box.title.length > BOX.characters ? box.title.slice(0, BOX.characters - 1) + "…" : box.title;
  return shape("g", { class: box.classes.join(" ") },
    shape("title", {}, [box.name, box.op ?? box.title, box.particulars].filter(Boolean).join("\n")),
    shape("rect", { x: box.x, y: box.y, width: BOX.width, height: BOX.height, rx: 5 }),
    shape("text", { x, y: box.y + 15, class: "op" }, title),
    shape("text", { x, y: box.y + 29 }, shortened(brief(box.name), BOX.characters)));
}

function drawSide(title, side, outside) {
  const boxes = boxesOf(side, outside);
  const hidden = side.nodes.length - MOST_BOXES;
  let drawing = element("span", { class: "faint" }, "nothing");
  if (boxes.length > 0) {
    const { width, height } = arrange(boxes);
    drawing = shape("svg", { width, height, viewBox: `0 ${-BOX.rowGap / 2} ${width} ${height}`, role: "img" },
      boxes.map(drawEdges), boxes.map(drawBox));
    // Past this the text would be too small to read, so the drawing scrolls instead.
    drawing.style.minWidth = `${0.7 * width}px`;
  }
  return element("div", { class: "side" }, element("h3", {}, title),
    element("div", {}, drawing, hidden > 0 && element("p", { class: "faint" }, `and ${counted(hidden, "earlier node")}`)));
}
