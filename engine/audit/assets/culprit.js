// The first firing at fault, and the small test that shows its fault.

/** @param {HTMLElement} listing */
function copyButton(listing) {
  const outcome = element("span", { class: "faint", role: "status" });
  // Selected too, so that the keyboard can copy it where the browser keeps pages from the clipboard.
  async function copy() {
    getSelection()?.selectAllChildren(listing);
    fill(outcome, " Selected.");
    await navigator.clipboard.writeText(listing.textContent ?? "");
    fill(outcome, " Copied.");
  }
  return paragraph(button("Copy the reproducer", copy), outcome);
}

/** @param {Culprit} culprit */
function describeReproducer({ difference, reproducer }) {
  if (!reproducer) return null;
  const listing = element("pre", {}, reproducer);
  return element(
    "div",
    { id: "reproducer" },
    element("h2", {}, "Reproducer"),
    paragraph(
      "This is the firing alone, shrunk and run on inputs of its own. Its shapes and values are not the model's. Add it to the rule's tests.",
    ),
    difference && paragraph("In the reproducer: ", describeDifference(difference)),
    listing,
    copyButton(listing),
  );
}

/** @param {Culprit} culprit */
function describeCulprit(culprit) {
  const { index, rule, source, before, after } = culprit;
  const drawing = index < packed.firings.length && drawFiring(firingAt(index));
  /** @type {(title: string, text: string) => Content} */
  const listing = (title, text) => text && [element("h3", {}, title), element("pre", {}, brief(text))];
  return element(
    "div",
    { id: "culprit" },
    element(
      "h2",
      {},
      "The first firing at fault is ",
      firingLink(index, `#${index} ${rule}`),
      source && faint(` ${source}`),
    ),
    drawing && [drawing, drawingKey()],
    element(
      "details",
      {},
      element("summary", {}, "In rule notation"),
      listing("Before", before),
      listing("After", after),
    ),
    describeReproducer(culprit),
  );
}
