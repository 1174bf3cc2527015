// The parts of an analysis's page that respond: tables that sort, the map, the search, and the giving of labels.
// Users' text goes in through textContent, so it is never read as markup.
"use strict";

const LINES_PER_PAGE = 20;
const MOST_UNPAGED = 45;
const MOST_RINGED = 200;
const MOST_NAMED = 8;
const MOST_CARDS = 3;
const REACH = 14; // pixels, within which the pointer names a point
const GREY = "#c8c8c8";
const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addShape(parent, tag, attributes) {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

function shown(value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" && value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : String(value);
}

// A carried column holds text, even where that spells numbers. NaN stands for any other cell.
function asNumber(value) {
  return typeof value === "string" ? Number(value.trim().replace(",", ".").replace("\u2212", "-") || NaN) : (value ?? NaN);
}

// The columns of a listing, with a search of its text.
class Listing {
  constructor({ headings, columns }) {
    Object.assign(this, { headings, columns, lines: [...columns[0].keys()] });
  }

  // The lines that have a cell with this text: first those in which it is the whole cell.
  find(query) {
    const isText = (column) => column.some((value) => typeof value === "string");
    this.texts ??= this.columns.filter(isText).map((column) => column.map((value) => (value ?? "").toLowerCase()));
    const ranks = [[], [], []];
    for (const line of this.lines) {
      if (!this.texts.some((column) => column[line].includes(query))) continue;
      ranks[this.texts[0][line] === query ? 0 : this.texts.some((column) => column[line] === query) ? 1 : 2].push(line);
    }
    return { all: ranks.flat(), exact: ranks.slice(0, 2).find((lines) => lines.length) ?? [] };
  }

  linesWith(heading, value) {
    const column = this.columns[this.headings.indexOf(heading)];
    return this.lines.filter((line) => column[line] === value).map((line) => this.entries(line));
  }

  entries(line) {
    return this.headings.map((heading, k) => [heading, this.columns[k][line]]);
  }
}

// Fills `holder` with a table. Returns a function that shows only some of its lines.
function makeTable(holder, listing, openRow) {
  const { headings, columns } = listing;
  const isNumber = columns.map((column, k) => {
    const filled = column.slice(0, 1000).filter((value) => value !== null && value !== "");
    const n = filled.filter((value) => typeof value !== "boolean" && !Number.isNaN(asNumber(value))).length;
    return k > 0 && 2 * n > filled.length;
  });
  const kept = [...columns.keys()].filter((k) => columns[k].some((value) => value !== null && value !== ""));
  const table = add(add(holder, "div", { className: "scroll" }), "table");
  const header = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  const footer = add(holder, "p", { className: "note" });
  const status = add(footer, "span");
  const more = add(footer, "button", { textContent: "Show more", className: "screen-only" });
  let lines, limit;

  function show() {
    body.replaceChildren();
    for (const line of lines.slice(0, limit)) {
      const row = add(body, "tr");
      for (const k of kept) {
        const cell = add(row, "td", { className: isNumber[k] ? "number" : "" });
        const textContent = shown(columns[k][line]);
        if (k === 0 && headings[0] === "id") add(cell, "button", { textContent, onclick: () => openRow(textContent) });
        else cell.textContent = textContent;
      }
    }
    status.textContent = `${count(body.rows.length)} of ${count(listing.lines.length)} lines. `;
    footer.hidden = body.rows.length === listing.lines.length;
    more.hidden = lines.length <= limit;
  }

  function sortBy(k, cell) {
    const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const values = columns[k].map(isNumber[k] ? asNumber : shown);
    const isGap = (line) => values[line] === "" || Number.isNaN(values[line]);
    const compare = isNumber[k] ? (a, b) => a - b : inOrder;
    lines.sort((a, b) => isGap(a) - isGap(b) || sign * compare(values[a], values[b]) || 0);
    show();
  }

  function keep(some) {
    for (const cell of header.children) cell.removeAttribute("aria-sort");
    lines = [...some];
    limit = lines.length > MOST_UNPAGED ? LINES_PER_PAGE : MOST_UNPAGED;
    show();
  }

  for (const k of kept) {
    const cell = add(header, "th", { className: isNumber[k] ? "number" : "", onclick: () => sortBy(k, cell) });
    add(cell, "button", { textContent: listing.hasUsersHeadings ? headings[k] : headings[k].replaceAll("_", " ") });
  }
  more.onclick = () => {
    limit *= 4;
    show();
  };
  keep(listing.lines);
  return keep;
}

// The sampled rows as points. It tells of a click on one, and of those that a lasso caught.
class RowMap {
  ringed = new Map(); // the name to write beside each of the rows that a search found
  picked = [];
  zoomed = null; // the rows to fill the map with
  onclick = () => {};
  onlasso = () => {};

  constructor(data) {
    this.data = data;
    this.svg = byId("map");
    const buttons = data.maps.map((view) => add(byId("views"), "button", { textContent: view.title }));
    buttons.forEach((button, k) => {
      button.hidden = buttons.length === 1;
      button.onclick = () => {
        this.view = data.maps[k];
        for (const other of buttons) other.ariaPressed = other === button;
        byId("map-note").textContent = this.view.note;
        this.draw();
      };
    });
    buttons[0].onclick();
    addEventListener("resize", () => this.svg.clientWidth !== this.width && this.draw());
    this.listen();
  }

  draw() {
    const { data, svg, view } = this;
    const [width, height] = [svg.clientWidth, svg.clientHeight];
    const isPlaced = (row) => view.points.every((values) => values[row] !== null);
    const rows = [...data.rowClusters.keys()].filter(isPlaced);
    const framed = this.zoomed?.some(isPlaced) ? this.zoomed.filter(isPlaced) : rows;
    [this.x, this.y] = [[28, width - 12], [height - 26, 12]].map(([start, end], axis) => {
      const values = framed.map((row) => view.points[axis][row]);
      const [low, high] = [Math.min(...values) - 0.01, Math.max(...values) + 0.01];
      return view.points[axis].map((value) => start + ((end - start) * (value - low)) / (high - low));
    });
    Object.assign(this, { width, rows, radius: Math.min(Math.max(Math.sqrt((width * height) / framed.length) / 5, 1.8), 5) });
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.replaceChildren();
    const layer = (row) => data.coloured[row] + data.outlined[row];
    for (const row of rows.toSorted((a, b) => layer(a) - layer(b))) {
      const fill = data.coloured[row] ? data.clusters[data.rowClusters[row]].colour : GREY;
      this.circle(svg, row, 0, data.outlined[row] ? { fill, stroke: "#000", "stroke-width": 0.8 } : { fill, "fill-opacity": 0.8 });
    }
    addShape(svg, "text", { x: width / 2, y: height - 5, "text-anchor": "middle" }).textContent = view.axes[0];
    addShape(svg, "text", { transform: `translate(14 ${height / 2}) rotate(-90)`, "text-anchor": "middle" }).textContent = view.axes[1];
    this.marks = addShape(svg, "g", {});
    this.mark();
  }

  circle(parent, row, margin, look) {
    addShape(parent, "circle", { cx: this.x[row].toFixed(1), cy: this.y[row].toFixed(1), r: this.radius + margin, ...look });
  }

  mark() {
    this.marks.replaceChildren();
    const placed = new Set(this.rows);
    for (const row of this.picked) if (placed.has(row)) this.circle(this.marks, row, 2, { class: "picked" });
    for (const [row, name] of this.ringed) {
      if (!placed.has(row)) continue;
      this.circle(this.marks, row, 5, { class: "ring" });
      const side = this.x[row] > this.width / 2 ? -1 : 1;
      const place = { x: this.x[row] + 13 * side, y: this.y[row] + 4, "text-anchor": side > 0 ? "start" : "end" };
      if (this.ringed.size <= MOST_NAMED) addShape(this.marks, "text", place).textContent = name;
    }
  }

  // A ringed point wins over any neighbour.
  nearest([x, y]) {
    const distance = (row) => Math.hypot(this.x[row] - x, this.y[row] - y);
    const near = this.rows.filter((row) => distance(row) < REACH).sort((a, b) => distance(a) - distance(b));
    return near.find((row) => this.ringed.has(row)) ?? near[0];
  }

  enclosed(path) {
    return this.rows.filter((row) => {
      const crossings = path.filter(([x, y], k) => {
        const [lastX, lastY] = path.at(k - 1);
        return y > this.y[row] !== lastY > this.y[row] && this.x[row] < x + ((lastX - x) * (this.y[row] - y)) / (lastY - y);
      });
      return crossings.length % 2;
    });
  }

  describe(row, [x, y]) {
    const { data } = this;
    const tip = byId("tip");
    tip.hidden = row === undefined;
    if (tip.hidden) return;
    const lines = [this.ringed.get(row) ?? data.ids[row], `${data.clusters[data.rowClusters[row]].name}, membership ${data.memberships[row]}`];
    if (!data.coloured[row]) lines.push("unassigned");
    for (const [name, cells] of Object.entries(data.annotations)) lines.push(`${name}: ${cells[row]}`);
    tip.textContent = lines.filter(Boolean).join("\n");
    tip.style.top = `${y + 14}px`;
    tip.style.left = `${x > this.width / 2 ? Math.max(x - tip.offsetWidth - 8, 0) : x + 8}px`;
  }

  // A finger scrolls the page, unless the lasso is switched on. A mouse can always draw one.
  listen() {
    const { svg } = this;
    const lasso = byId("lasso");
    const at = (event) => [event.clientX - svg.getBoundingClientRect().left - 1, event.clientY - svg.getBoundingClientRect().top - 1];
    let path = null;
    let outline;
    lasso.onclick = () => (lasso.ariaPressed = svg.classList.toggle("lassoing"));
    svg.onpointerdown = (event) => {
      path = [at(event)];
      outline = addShape(svg, "polygon", {});
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointermove = (event) => {
      this.describe(path ? undefined : this.nearest(at(event)), at(event));
      if (path) outline.setAttribute("points", (path = [...path, at(event)]).join(" "));
    };
    svg.onpointerup = svg.onpointercancel = (event) => {
      if (!path) return;
      const drawn = path;
      path = null;
      outline.remove();
      if (event.type === "pointercancel") return;
      if (drawn.some(([x, y]) => Math.hypot(x - drawn[0][0], y - drawn[0][1]) > 5)) this.onlasso(this.enclosed(drawn));
      else if (this.nearest(drawn[0]) !== undefined) this.onclick(this.nearest(drawn[0]));
    };
    svg.onpointerleave = () => (byId("tip").hidden = true);
  }
}

// The bar that labels the picked rows, and saves all labels as a file that --labels reads.
class Labelling {
  picked = new Set();
  changes = new Map(); // by id: the new label, or "" for none
  isSaved = true;

  constructor(data, listings, map) {
    Object.assign(this, { data, map });
    const [ids, labels] = listings.labels?.columns ?? [[], []];
    this.given = new Map(ids.map((id, line) => [id, labels[line]]));
    byId("labelling").onsubmit = (event) => {
      event.preventDefault();
      if (byId("label").value.trim()) this.give(byId("label").value.trim());
    };
    byId("remove").onclick = () => this.give("");
    byId("unpick").onclick = () => this.pick([]);
    byId("save").onclick = () => this.save();
    byId("zoom").onclick = () => {
      map.zoomed = map.zoomed ? null : map.picked;
      map.draw();
      this.show();
    };
    addEventListener("beforeunload", (event) => this.isSaved || event.preventDefault());
  }

  get labels() {
    return [...new Map([...this.given, ...this.changes])].filter(([, label]) => label);
  }

  pick(ids) {
    this.picked = new Set(ids);
    this.map.picked = [...this.data.ids.keys()].filter((row) => this.picked.has(this.data.ids[row]));
    this.map.mark();
    this.show();
  }

  give(label) {
    for (const id of this.picked) {
      if (label === (this.given.get(id) ?? "")) this.changes.delete(id);
      else this.changes.set(id, label);
    }
    this.isSaved = false;
    this.pick([]);
    byId("search").oninput();
  }

  show() {
    const n = this.picked.size;
    byId("labelling").hidden = !n && !this.changes.size && this.isSaved;
    byId("picked").textContent = `Picked: ${n === 1 ? [...this.picked][0] : `${count(n)} rows`}. Labels changed: ${count(this.changes.size)}.`;
    for (const id of ["give", "remove", "unpick"]) byId(id).disabled = !n;
    byId("save").disabled = this.isSaved && !this.changes.size;
    byId("zoom").hidden = !this.map.zoomed && !this.map.picked.length;
    byId("zoom").ariaPressed = Boolean(this.map.zoomed);
    byId("classes").replaceChildren();
    for (const value of new Set(this.labels.map(([, label]) => label))) add(byId("classes"), "option", { value });
  }

  save() {
    // As in our other files, a leading apostrophe keeps a spreadsheet from running a cell as a formula.
    const isFormula = (text) => /^([=@\t\r]|[-+](?!(\d*\.?\d+([eE][-+]?\d+)?)?$))/.test(text);
    const cell = (text) => `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
    const lines = [["id", "label"], ...this.labels].map((line) => `${line.map(cell).join(",")}\n`);
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "labels.csv" }).click();
    this.isSaved = true;
  }
}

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
function addRowCard(entries, listings, labelling, isOnMap) {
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
    labelling.changes.has(id) && `Its new label is ${labelling.changes.get(id) || "none"}.`,
    !isOnMap && "It is not in the map's sample.",
  ];
  const card = addCard(id, remarks.filter(Boolean), entries.slice(1));
  add(card, "button", { textContent: "Pick it, to label", onclick: () => labelling.pick([...labelling.picked, id]) });
}

function addFeatureCard(entries, listings) {
  const markers = (listings.markers?.linesWith("feature", entries[0][1]) ?? []).map(Object.fromEntries);
  const marks = markers.map(({ cluster, direction, effect }) => [`${direction === "up" ? "higher" : "lower"} in`, `${cluster} (effect ${effect})`]);
  addCard(entries[0][1], [], [...entries.slice(1), ...marks]);
}

function search(query, { data, listings, tables, map, labelling }) {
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

  for (const entries of few("rows")) addRowCard(entries, listings, labelling, data.ids.includes(entries[0][1]));
  for (const entries of few("features")) addFeatureCard(entries, listings);
  for (const [[, id], [, change], [, detail]] of few("changes")) if (change === "dropped") addCard(id, [`This row was dropped: ${detail}.`], []);
  const links = add(matches, "p", { className: "note", hidden: !query });
  for (const [name, keep] of Object.entries(tables)) {
    keep(found[name]?.all ?? listings[name].lines);
    const textContent = `${name.replaceAll("_", " ")}: ${count(found[name]?.all.length ?? 0)}`;
    if (found[name]?.all.length) add(links, "a", { href: `#listing-${name}`, textContent });
  }
  if (names.size > 1) add(links, "button", { textContent: `Pick these ${count(names.size)} rows`, onclick: () => labelling.pick(names.keys()) });
  if (query && !links.children.length && matches.children.length === 1) links.textContent = "Nothing matches.";
}

async function explore() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (character) => character.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const listings = Object.fromEntries(Object.entries(data.listings).map(([name, listing]) => [name, new Listing(listing)]));
  for (const name of ["rows", "confusion"]) if (listings[name]) listings[name].hasUsersHeadings = true;
  const map = new RowMap(data);
  const labelling = new Labelling(data, listings, map);
  const box = byId("search");

  function showRow(id) {
    box.value = id;
    box.oninput();
    box.scrollIntoView({ block: "nearest" });
  }

  const holders = [...document.querySelectorAll("[data-listing]")];
  const tables = Object.fromEntries(holders.map((holder) => [holder.dataset.listing, makeTable(holder, listings[holder.dataset.listing], showRow)]));
  box.oninput = () => search(box.value.trim().toLowerCase(), { data, listings, tables, map, labelling });
  if (listings.rows) {
    map.onclick = (row) => showRow(data.ids[row]);
    map.onlasso = (rows) => labelling.pick(rows.map((row) => data.ids[row]));
  }
  for (const button of document.querySelectorAll("[data-pick]")) {
    button.onclick = () => {
      labelling.pick(listings[button.dataset.pick].columns[0]);
      map.svg.scrollIntoView({ block: "nearest" });
    };
  }
  box.disabled = false;
}

explore();
