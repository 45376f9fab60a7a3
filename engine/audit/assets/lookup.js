// Finds the histories that graft worked out for a name. Nothing is traced here. Of the forms of a name that
// history_lookup.cpp takes, only those too many to list are matched here: ports, quotes and endings.

/** By function, then by name: places in the report's `histories`. */
function placeHistories() {
  /** @type {Map<string, Map<string, number>>} */
  const scopes = new Map([["", new Map()]]);
  packed.histories.forEach(([name, owner], place) => {
    if (owner === null) return;
    if (!scopes.has(texts[owner])) scopes.set(texts[owner], new Map());
    scopes.get(texts[owner])?.set(texts[name], place);
  });
  return scopes;
}

const historyPlaces = placeHistories();
const aliases = new Map(packed.aliases.map(([alias, places]) => [texts[alias], places]));

/** @param {string} text */
function pastedTensor(text) {
  const bare = text.replace(/^[\s^`'"]+|[\s`'"]+$/g, "").replaceAll("…", "...");
  const [, name = bare, port = 0] = bare.match(/^(.*?)`?:(\d+)$/) ?? [];
  return { name, port: Number(port) };
}

/** @param {string} name */
const hasPort = (name) => /:\d+$/.test(name);

/** @type {(name: string, owner: string) => number[]} */
function listedUnder(name, owner) {
  const place = historyPlaces.get(owner)?.get(name);
  if (place !== undefined) return [place];
  return (owner === "" && aliases.get(name)) || [];
}

/** @type {(name: string, owner: string) => number[]} */
function endingIn(name, owner) {
  const parts = name.split("...");
  const [start, end] =
    parts.length > 1 ? [parts[0], name.slice(name.lastIndexOf("...") + 3)] : ["", `/${name}`];
  const scope = [...(historyPlaces.get(owner) ?? [])].filter(([whole]) => !hasPort(whole));
  return scope.filter(([whole]) => whole.startsWith(start) && whole.endsWith(end)).map(([, place]) => place);
}

/** @type {(name: string, owner: string) => number[]} */
const inOtherScopes = (name, owner) =>
  [...historyPlaces].flatMap(([other, scope]) => (other === owner ? [] : (scope.get(name) ?? [])));

/** @param {string} name */
function containing(name) {
  const part = name.replace(/^.*\.\.\./, "").toLowerCase();
  return [...packed.histories.keys()].filter((place) =>
    texts[packed.histories[place][0]].toLowerCase().includes(part),
  );
}

/**
 * The node's history, unless that output has one of its own.
 * @type {(place: number, port: number) => NodeHistory}
 */
function historyOfOutput(place, port) {
  const { name, owner } = historyAt(place);
  return historyAt(historyPlaces.get(owner ?? "")?.get(`${name}:${port}`) ?? place);
}

/** @type {(query: string, owner: string) => Answer} */
function answerTo(query, owner) {
  const { name, port } =
    listedUnder(query, owner).length > 0 ? { name: query, port: 0 } : pastedTensor(query);
  const listed = listedUnder(name, owner);
  const places = listed.length > 0 ? listed : endingIn(name, owner);
  if (listed.length > 0 || places.length === 1) {
    const histories = places.map((place) => historyOfOutput(place, port));
    return { histories, port, candidates: [], isAmbiguous: false };
  }
  const isAmbiguous = places.length > 1;
  const candidates = isAmbiguous ? [...places, ...inOtherScopes(name, owner)] : containing(name);
  return { histories: [], port, candidates: candidates.map(historyAt), isAmbiguous };
}

/**
 * The tensor of the result that stands for a node that this firing removed: empty if none is left, and
 * undefined if the node never had a successor.
 * @type {(name: string, firing: Firing) => string | undefined}
 */
function standingFor(name, { owner, index }) {
  const events = listedUnder(name, owner).flatMap((place) => historyAt(place).events);
  const now = events.map((place) => packed.events[place]).find(([firing]) => firing === index)?.[2];
  return now === undefined ? undefined : texts[now];
}
