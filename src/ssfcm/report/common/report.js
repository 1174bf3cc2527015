// What every page does: a link opens and focuses what it points to, wide tables say that they scroll, and print shows everything, whole.
"use strict";

function moveFocus(element, block = "nearest") {
  for (let part = element; part; part = part.parentElement) {
    if (part.tagName === "DETAILS") part.open = true;
  }
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block });
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const target = link && document.getElementById(link.hash.slice(1));
  if (!target) return;
  event.preventDefault();
  moveFocus(target, "start");
});

// What is wider than its place says so, and the arrow keys can scroll it.
const overflows = new ResizeObserver((entries) => {
  for (const holder of entries.map(({ target }) => target.closest(".scroll")).filter(Boolean)) {
    if (holder.classList.toggle("wide", holder.firstElementChild.offsetWidth > holder.clientWidth + 1)) holder.tabIndex = 0;
    else holder.removeAttribute("tabindex");
  }
});

function watchWidths() {
  for (const part of document.querySelectorAll(".scroll, .scroll > *")) overflows.observe(part);
}

watchWidths();
new MutationObserver(watchWidths).observe(document.body, { childList: true, subtree: true });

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
  for (const table of document.querySelectorAll("table:not(.levels)")) {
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
