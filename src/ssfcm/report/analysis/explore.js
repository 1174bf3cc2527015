// Unpacks the data of an analysis's page, and joins the parts that respond.
async function explore() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (character) => character.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const listings = Object.fromEntries(Object.entries(data.listings).map(([name, listing]) => [name, new Listing(listing)]));
  for (const name of ["rows", "confusion"]) if (listings[name]) listings[name].hasUsersHeadings = true;
  const map = new RowMap(data);
  const work = new Work(data);
  const labelling = new Labelling(data, work, map);
  const carriedOf = (id) => data.check.carried[data.check.ids.indexOf(id)];
  const page = { data, listings, map, work, labelling, carriedOf, tables: {} };
  const box = byId("search");
  let showCards = () => search("", page);

  function openRow(id, origin) {
    showCards = () => showRow(id, page);
    showCards();
    if (origin) add(byId("matches"), "button", { textContent: "Back to the table", onclick: () => moveFocus(origin) });
    moveFocus(byId("matches"));
  }

  function withhold() {
    const { unanswered } = work;
    if (unanswered.size === map.withheld.size) return;
    const names = new Set([...unanswered].flatMap((id) => [id, data.repeated[id] ?? id]));
    for (const listing of Object.values(listings)) listing.withhold(names);
    map.withheld = unanswered;
    map.draw();
    search(box.value.trim().toLowerCase(), page);
  }

  withhold();
  for (const holder of document.querySelectorAll("[data-listing]")) {
    page.tables[holder.dataset.listing] = makeTable(holder, listings[holder.dataset.listing], openRow);
  }
  box.oninput = () => {
    showCards = () => search(box.value.trim().toLowerCase(), page);
    showCards();
  };
  work.addEventListener("change", () => {
    withhold();
    showCards();
  });
  map.onclick = (row) => openRow(data.ids[row]);
  map.onlasso = (rows) => labelling.pick(rows.map((row) => data.ids[row]));
  for (const button of document.querySelectorAll("[data-pick]")) {
    button.onclick = () => {
      const { columns, lines } = listings[button.dataset.pick];
      const shared = new Set(Object.values(data.repeated)); // a bare id that repeats would name several rows
      map.svg.scrollIntoView({ block: "nearest" });
      labelling.pick(lines.map((line) => columns[0][line]).filter((id) => !shared.has(id)));
    };
  }
  if (data.check.ids.length) new Checking(data.check, work, carriedOf);
  box.disabled = false;
}

explore();
