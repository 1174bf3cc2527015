// The parts of an analysis's page that respond: the maps, the search, and tables that sort.
// Users' text goes in through textContent, or is escaped for Plotly, so it is never read as markup.
"use strict";

const LINES_PER_PAGE = 15;
const MOST_RINGED = 200;
const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "x", "star"];
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

// The text that an element holds, gzipped and in base64.
async function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function escaped(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function shown(value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" && value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : String(value);
}

// Fills `holder` with a table. Returns a function that keeps the lines with some text, and says how many there are.
function makeListing(holder, { headings, columns }) {
  const lines = [...columns[0].keys()];
  const isNumber = columns.map((column) => column.some((value) => typeof value === "number"));
  const textColumns = columns.filter((column) => column.some((value) => typeof value === "string"));
  const searchable = lines.map((line) => textColumns.map((column) => column[line] ?? "").join("\n").toLowerCase());
  const table = add(add(holder, "div", { className: "scroll" }), "table");
  const header = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  const footer = add(holder, "p", { className: "note" });
  const status = add(footer, "span");
  const more = add(footer, "button", { textContent: "Show more" });
  let query = "";
  let limit = LINES_PER_PAGE;

  function show() {
    const matching = lines.filter((line) => searchable[line].includes(query));
    body.replaceChildren();
    for (const line of matching.slice(0, limit)) {
      const row = add(body, "tr");
      columns.forEach((column, k) => {
        add(row, "td", { textContent: shown(column[line]), className: isNumber[k] ? "number" : "" });
      });
    }
    status.textContent = `${Math.min(limit, matching.length)} of ${matching.length.toLocaleString("en")} lines. `;
    more.hidden = matching.length <= limit;
    return matching.length;
  }

  function sortBy(k, cell) {
    const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const values = columns[k];
    const compare = isNumber[k] ? (a, b) => a - b : inOrder;
    lines.sort((a, b) => (values[a] === null) - (values[b] === null) || sign * compare(values[a], values[b]));
    show();
  }

  headings.forEach((heading, k) => {
    const cell = add(header, "th", { className: isNumber[k] ? "number" : "", onclick: () => sortBy(k, cell) });
    add(cell, "button", { textContent: heading.replaceAll("_", " ") });
  });
  more.onclick = () => {
    limit *= 4;
    show();
  };
  show();
  return (text) => {
    query = text;
    limit = LINES_PER_PAGE;
    return show();
  };
}

function hoverText(data, row) {
  const lines = [`cluster ${data.clusters[data.rowClusters[row]].name}, membership ${data.memberships[row]}`];
  if (!data.assigned[row]) lines.push("unassigned");
  if (data.labelled[row]) lines.push("labelled by you");
  for (const [name, cells] of Object.entries(data.annotations)) lines.push(`${name}: ${cells[row]}`);
  return [`<b>${escaped(data.ids[row] ?? "")}</b>`, ...lines.map(escaped)].join("<br>");
}

// Draws a map. Returns a function that rings some rows.
async function makeMap(holder, data, map) {
  const at = (rows) => ({ x: rows.map((row) => map.points[0][row]), y: rows.map((row) => map.points[1][row]) });
  const rows = [...data.rowClusters.keys()];
  const allLabelled = data.labelled.every(Boolean);
  const size = rows.length > 1000 ? 5 : 9;
  const named = data.clusters.flatMap((cluster, k) => (cluster.colour ? [{ ...cluster, has: (own) => own === k }] : []));
  const others = { name: "others", colour: "#ccc", has: (own) => !data.clusters[own].colour };
  const unassigned = { name: "unassigned", colour: "#c8c8c8", has: () => true };
  const anyAssigned = data.assigned.some(Boolean);
  const traces = [unassigned, ...named, others].map((cluster, place) => {
    const isGrey = (row) => anyAssigned && !data.assigned[row];
    const own = rows.filter((row) => isGrey(row) === (cluster === unassigned) && cluster.has(data.rowClusters[row]));
    const marker = {
      size,
      color: cluster.colour,
      symbol: SYMBOLS[Math.max(place - 1, 0) % SYMBOLS.length],
      opacity: own.map((row) => 0.25 + 0.65 * data.memberships[row]),
      line: { color: "black", width: own.map((row) => (data.labelled[row] && !allLabelled ? 1 : 0)) },
    };
    const text = own.map((row) => hoverText(data, row));
    return { ...at(own), name: escaped(cluster.name.slice(0, 30)), mode: "markers", marker, text, hoverinfo: "text" };
  });
  const ring = { size: 18, symbol: "circle-open", color: "#c00", line: { width: 2.5 } };
  traces.push({ x: [], y: [], mode: "markers", marker: ring, hoverinfo: "skip", showlegend: false });
  const axis = (text) => ({ title: { text }, showticklabels: false, showgrid: false, zeroline: false, showline: true });
  const layout = {
    title: { text: map.title, font: { size: 14 }, x: 0.08 },
    xaxis: axis(map.axes[0]),
    yaxis: axis(map.axes[1]),
    legend: { orientation: "h", y: -0.14, itemsizing: "constant" },
    margin: { l: 40, r: 10, t: 60, b: 40 },
    hovermode: "closest",
  };
  // The buttons are named one by one, since Plotly's own set has one that uploads the data.
  const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d"]];
  await Plotly.newPlot(holder, traces, layout, { modeBarButtons, displaylogo: false, responsive: true });
  return (found) => Plotly.restyle(holder, { x: [at(found).x], y: [at(found).y] }, traces.length - 1);
}

async function explore() {
  const data = JSON.parse(await unpack("data"));
  add(document.head, "script", { textContent: await unpack("plotly") });
  const listings = [...document.querySelectorAll("[data-listing]")].map((holder) => ({
    holder,
    keep: makeListing(holder, data.listings[holder.dataset.listing]),
  }));
  const maps = document.getElementById("maps");
  maps.replaceChildren();
  const holders = data.maps.map(() => add(maps, "div"));
  const ringers = await Promise.all(data.maps.map((map, k) => makeMap(holders[k], data, map)));

  const search = document.getElementById("search");
  const matches = document.getElementById("matches");
  search.oninput = () => {
    const query = search.value.trim().toLowerCase();
    matches.replaceChildren();
    for (const { holder, keep } of listings) {
      const count = keep(query);
      const textContent = `${holder.dataset.listing.replaceAll("_", " ")}: ${count.toLocaleString("en")}`;
      if (query && count) add(matches, "a", { href: `#${holder.id}`, textContent });
    }
    if (query && !matches.children.length) matches.textContent = "Nothing matches.";
    const found = query ? [...data.ids.keys()].filter((row) => data.ids[row].toLowerCase().includes(query)) : [];
    for (const ring of ringers) ring(found.slice(0, MOST_RINGED));
  };
  search.disabled = false;
}

explore();
