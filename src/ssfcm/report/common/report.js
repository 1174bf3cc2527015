// What every page does: a link opens the section that it points into, and print shows everything, whole.
"use strict";

addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  for (let part = link && document.getElementById(link.hash.slice(1)); part; part = part.parentElement) {
    if (part.tagName === "DETAILS") part.open = true;
  }
});

const PAGE_WIDTH = 840; // of A4, in the pixels of a table on screen, whose letters are larger

// The columns of a table in runs that fit the page. Each run repeats the first columns, which name the lines.
function columnRuns(table) {
  table.style.width = "min-content";
  const header = [...table.rows[0].cells];
  const widths = header.map((cell) => cell.offsetWidth);
  table.style.width = "";
  const names = header[1]?.classList.contains("number") ? [0] : [0, 1];
  const runs = [[...names]];
  for (let column = names.length; column < widths.length; column++) {
    const width = runs.at(-1).reduce((sum, other) => sum + widths[other], widths[column]);
    if (width > PAGE_WIDTH && runs.at(-1).length > names.length) runs.push([...names]);
    runs.at(-1).push(column);
  }
  return runs;
}

function restoreScreen() {
  for (const part of document.querySelectorAll("table.part")) part.remove();
  for (const table of document.querySelectorAll("table.split")) table.classList.remove("split");
  for (const details of document.querySelectorAll("details.unfolded")) details.open = details.classList.toggle("unfolded");
}

addEventListener("afterprint", restoreScreen);
addEventListener("beforeprint", () => {
  restoreScreen();
  for (const details of document.querySelectorAll("details:not([open])")) details.open = details.classList.toggle("unfolded");
  for (const table of document.querySelectorAll("table")) {
    const runs = columnRuns(table);
    if (runs.length === 1) continue;
    for (const run of runs) {
      const part = table.cloneNode(true);
      for (const row of part.rows) row.replaceChildren(...run.map((column) => row.cells[column]));
      part.classList.add("part");
      table.before(part);
    }
    table.classList.add("split");
  }
});
