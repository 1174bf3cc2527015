// The tables that can be searched and sorted.
const LINES_PER_PAGE = 20;
const MOST_UNPAGED = 45;
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

// A carried column holds text, even where that spells numbers. NaN stands for any other cell.
function asNumber(value) {
  return typeof value === "string" ? Number(value.trim().replace(",", ".").replace("\u2212", "-") || NaN) : (value ?? NaN);
}

// The columns of a listing, with a search of its text.
class Listing {
  withheld = new Set();

  constructor({ headings, columns }) {
    Object.assign(this, { headings, columns, lines: [...columns[0].keys()] });
  }

  // Leaves out the lines that name one of these rows, since each would give its call away.
  withhold(ids) {
    const named = this.columns.filter((_, k) => ["id", "first_id", "second_id"].includes(this.headings[k]));
    const all = [...this.columns[0].keys()];
    this.withheld = new Set(all.filter((line) => named.some((column) => ids.has(column[line]))));
    this.lines = all.filter((line) => !this.withheld.has(line));
  }

  // The lines that have a cell with this text: first those in which it is the whole cell.
  find(query) {
    const isText = (column) => column.some((value) => typeof value === "string");
    this.texts ??= this.columns.filter(isText).map((column) => column.map((value) => (value ?? "").toLowerCase()));
    const ranks = [[], [], []];
    for (const line of this.lines) {
      if (!this.texts.some((column) => column[line].includes(query))) continue;
      const isId = [this.texts[0][line], this.texts[0][line].replace(/ \(\d+\)$/, "")].includes(query); // `id (2)` bears the id too
      ranks[isId ? 0 : this.texts.some((column) => column[line] === query) ? 1 : 2].push(line);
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
        if (k === 0 && headings[0] === "id") add(cell, "button", { textContent, onclick: ({ target }) => openRow(textContent, target) });
        else cell.textContent = textContent;
      }
    }
    status.textContent = `${count(body.rows.length)} of ${count(listing.lines.length)} lines. `;
    if (listing.withheld.size) status.append(`${count(listing.withheld.size)} more will show once you have checked their rows. `);
    footer.hidden = body.rows.length === listing.lines.length && !listing.withheld.size;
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
    const firstNew = body.rows.length;
    limit *= 4;
    show();
    moveFocus(body.rows[firstNew]);
  };
  keep(listing.lines);
  return keep;
}
