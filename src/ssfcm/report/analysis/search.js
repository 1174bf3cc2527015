// The search, and the cards that it finds.
const MOST_RINGED = 200;
const MOST_CARDS = 3;

function addCard(title, remarks, entries) {
  const card = add(byId("matches"), "div", { className: "card" });
  add(card, "h3", { textContent: title });
  for (const textContent of remarks) add(card, "p", { textContent, className: "doubt" });
  const list = add(card, "dl");
  for (const [name, value] of entries.filter(([, value]) => shown(value))) {
    add(list, "dt", { textContent: name });
    add(list, "dd", { textContent: shown(value) });
  }
  return card;
}

// All that is known of a row, in one place. The first columns of each listing are ours, and so in a known order.
function addRowCard(entries, { data, listings, labelling, work }) {
  const id = entries[0][1];
  const about = (name, heading = "id") => (listings[name]?.linesWith(heading, id) ?? []).map((line) => line.map(([, value]) => value));
  const has = (flag) => entries.find(([name]) => name === flag)?.[1] === true;
  const remarks = [
    ...about("doubtful_labels").map(([, label, other, share]) => `Its label, ${label}, is in doubt: the measurements point to ${other} (${shown(share)}).`),
    ...about("moved").map(([, before, after]) => `Its call changed from ${before} to ${after}.`),
    ...about("label_next").map(([, first, , second]) => `It is worth labelling. Its nearest clusters are ${first} and ${second}.`),
    ...about("changes").filter(([, change]) => change === "filled").map(([, , detail]) => `These values were missing, and filled in: ${detail}.`),
    ...[...about("unmet_pairs", "first_id"), ...about("unmet_pairs", "second_id")].map(([a, b, kind]) => `The ${kind} of ${a} and ${b} is not met.`),
    has("ambiguous") && "It is ambiguous, between two clusters.",
    has("outlier") && "It is an outlier, far from every cluster.",
    work.changes.has(id) && `Its new label is ${work.changes.get(id) || "none"}.`,
    !data.ids.includes(id) && "It is not in the map's sample.",
  ];
  const card = addCard(id, remarks.filter(Boolean), entries.slice(1));
  add(card, "button", { textContent: "Pick it, to label", onclick: () => labelling.pick([...labelling.picked, id]) });
}

function addWithheldCard(id) {
  const card = addCard(id, ["This row was drawn for you to check. Its call is hidden until you have answered."], []);
  add(card, "a", { href: "#checking", textContent: "Check the calls" });
}

// The cards of the rows with this id, and nothing else: the tables stay as they are.
function showRow(id, page) {
  const { data, listings, map, work } = page;
  const bearers = listings.rows?.columns[0].filter((name) => name === id || data.repeated[name] === id) ?? [];
  byId("matches").replaceChildren();
  for (const name of bearers.slice(0, MOST_CARDS)) {
    if (work.unanswered.has(name)) addWithheldCard(name);
    else addRowCard(listings.rows.linesWith("id", name)[0], page);
  }
  if (!bearers.length) for (const entries of listings.changes?.linesWith("id", id) ?? []) addDroppedCard(entries);
  map.ringed = new Map([...data.ids.entries()].filter(([, name]) => bearers.includes(name)));
  map.mark();
}

function addDroppedCard([[, id], [, change], [, detail], ...carried]) {
  if (change === "dropped") addCard(id, [`This row was dropped: ${detail}.`], carried);
}

function addFeatureCard(entries, listings) {
  const markers = (listings.markers?.linesWith("feature", entries[0][1]) ?? []).map(Object.fromEntries);
  const marks = markers.map(({ cluster, direction, effect }) => [`${direction === "up" ? "higher" : "lower"} in`, `${cluster} (effect ${effect})`]);
  addCard(entries[0][1], [], [...entries.slice(1), ...marks]);
}

function search(query, page) {
  const { data, listings, tables, map, labelling, work, carriedOf } = page;
  const matches = byId("matches");
  const found = query ? Object.fromEntries(Object.entries(listings).map(([name, listing]) => [name, listing.find(query)])) : {};
  const best = (name) => (found[name]?.exact.length ? found[name].exact : (found[name]?.all ?? []));
  const hasExact = ["rows", "features", "changes"].some((name) => found[name]?.exact.length);
  const few = (name) => (best(name).length <= MOST_CARDS && (!hasExact || found[name]?.exact.length) ? best(name) : []).map((line) => listings[name].entries(line));
  matches.replaceChildren();

  // A row is named by its id and, if that is what matched, by its gene's name too.
  const names = new Map();
  for (const line of best("rows")) {
    const id = listings.rows.columns[0][line];
    const cell = listings.rows.columns.map((column) => column[line]).find((value) => value?.toLowerCase?.().includes(query));
    names.set(id, cell === id ? id : `${id} (${cell})`);
  }
  const ringed = [...data.ids.keys()].filter((row) => names.has(data.ids[row]));
  map.ringed = new Map(ringed.slice(0, MOST_RINGED).map((row) => [row, names.get(data.ids[row])]));
  map.mark();

  for (const entries of few("rows")) addRowCard(entries, page);
  const isNamed = (id) => query && [id, data.repeated[id], ...carriedOf(id)].some((text) => text?.toLowerCase() === query);
  for (const id of [...work.unanswered].filter(isNamed).slice(0, MOST_CARDS)) addWithheldCard(id);
  for (const entries of few("features")) addFeatureCard(entries, listings);
  for (const entries of few("changes")) addDroppedCard(entries);
  const links = add(matches, "p", { className: "note", hidden: !query });
  for (const [name, keep] of Object.entries(tables)) {
    keep(found[name]?.all ?? listings[name].lines);
    const textContent = `${name.replaceAll("_", " ")}: ${count(found[name]?.all.length ?? 0)}`;
    if (found[name]?.all.length) add(links, "a", { href: `#listing-${name}`, textContent });
  }
  if (names.size > 1) add(links, "button", { textContent: `Pick these ${count(names.size)} rows`, onclick: () => labelling.pick(names.keys()) });
  if (query && !links.children.length && matches.children.length === 1) links.textContent = "Nothing matches.";
}
