// Draws a firing before and after. A drawing keeps its size, and scrolls where it does not fit.

const FIRST_BOXES = 24;

/** @param {Box} box */
function drawEdges(box) {
  return box.edges.map(({ from, port, isControl }, slot) => {
    const [x1, y1] = [from.x + BOX.width, from.y + BOX.height / 2];
    const [x2, y2] = [box.x - 5, box.y + (BOX.height * (slot + 1)) / (box.edges.length + 1)];
    const middle = (x1 + x2) / 2;
    const curve = `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`;
    return [
      shape("path", { d: curve, class: isControl ? "control" : "" }),
      shape("path", { d: `M${x2} ${y2 - 2.5}l5 2.5l-5 2.5z`, class: "arrow" }),
      port > 0 && shape("text", { x: x1 + 9, y: y1 - 3 }, `:${port}`),
    ];
  });
}

/** @type {(box: Box, owner: string) => SVGElement} */
function drawBox(box, owner) {
  const x = box.x + BOX.width / 2;
  const title = box.title.length > BOX.characters ? `${box.title.slice(0, BOX.characters - 1)}…` : box.title;
  return shape(
    "a",
    { class: box.classes.join(" "), href: address({ node: box.name, function: owner }) },
    shape("title", {}, box.tooltip),
    shape("rect", { x: box.x, y: box.y, width: BOX.width, height: BOX.height, rx: 5 }),
    shape("text", { x, y: box.y + 16, class: "op" }, title),
    shape("text", { x, y: box.y + 31 }, shortened(brief(box.name), BOX.characters)),
  );
}

/** @type {(holder: HTMLElement, side: Side, most: number) => HTMLElement} */
function drawSide(holder, side, most) {
  const boxes = boxesOf(side, most);
  if (boxes.length === 0) return filled(holder, {}, faint("nothing"));
  const { width, height } = arrange(boxes);
  const frame = { width, height, viewBox: `0 ${-BOX.rowGap / 2} ${width} ${height}` };
  const hidden = side.nodes.length - most;
  const drawMore = () => drawSide(holder, side, most + UNFOLDED_AT_ONCE);
  fill(
    holder,
    shape(
      "svg",
      frame,
      boxes.map(drawEdges),
      boxes.map((box) => drawBox(box, side.owner)),
    ),
    hidden > 0 && button(`and ${counted(hidden, "earlier node")}`, drawMore, "more"),
  );
  return holder;
}

/** @param {Firing} firing */
function drawFiring(firing) {
  if (!firing.evidence) return null;
  return sidesOf(firing, firing.evidence).map((side, place) => {
    const drawing = drawSide(element("div", { class: "drawing" }), side, FIRST_BOXES);
    return element("div", { class: "side" }, element("h3", {}, ["Before", "After"][place]), drawing);
  });
}

function drawingKey() {
  const marks = [
    ["removed", "removed"],
    ["added", "added"],
    ["changed", "changed"],
    ["kept", "kept"],
    ["outside", "outside the match"],
    ["result", "the match's result"],
    ["control", "control edge"],
  ];
  const entries = marks.map(([style, meaning]) =>
    element("span", {}, element("i", { class: style }), meaning),
  );
  return element(
    "p",
    { class: "key" },
    entries,
    element("span", {}, "…/ stands for the scopes of inlined calls"),
  );
}
