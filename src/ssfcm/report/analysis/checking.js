// The round of checking: the drawn rows one at a time, each beside the clusters, with no sign of its call.
const PANEL = { width: 200, height: 70 };

// A small panel for each cluster: the middle half of its rows, and the drawn row in black.
function drawSeries(holder, { features, runs, clusters }, values) {
  const x = (k) => 4 + ((PANEL.width - 8) * k) / (features.length - 1 || 1);
  const panels = add(holder, "div", { className: "panels" });
  for (const { name, colour, low, middle, high } of clusters) {
    const all = [...values, ...low, ...high].filter((value) => value !== null);
    const [bottom, top] = [Math.min(...all), Math.max(...all)];
    const y = (value) => PANEL.height - 4 - ((PANEL.height - 8) * (value - bottom)) / (top - bottom || 1);
    const points = (run, line) => run.filter((k) => line[k] !== null).map((k) => `${x(k)},${y(line[k])}`);
    const panel = add(panels, "div", { textContent: name });
    const svg = addShape(panel, "svg", { viewBox: `0 0 ${PANEL.width} ${PANEL.height}`, role: "img", "aria-label": `The row beside ${name}` });
    for (const run of runs) {
      addShape(svg, "polygon", { points: [...points(run, low), ...points(run, high).reverse()].join(" "), fill: colour, opacity: 0.35 });
      addShape(svg, "polyline", { points: points(run, middle).join(" "), stroke: colour });
      addShape(svg, "polyline", { points: points(run, values).join(" "), stroke: "#000" });
    }
  }
}

// A heat map in standard deviations: the drawn row, and under it each cluster's median.
function drawLevels(holder, { features, clusters }, values) {
  const table = add(add(holder, "div", { className: "scroll" }), "table", { className: "levels" });
  const header = add(add(table, "thead"), "tr");
  for (const textContent of ["", ...features]) add(add(header, "th"), "span", { textContent });
  for (const lines of [[{ name: "This row", middle: values }], clusters]) {
    const body = add(table, "tbody");
    for (const { name, middle } of lines) {
      const row = add(body, "tr");
      add(row, "th", { textContent: name, scope: "row" });
      for (const value of middle) {
        const cell = add(row, "td", { textContent: value?.toFixed(1).replace("-0.0", "0.0") ?? "" });
        cell.style.background = `rgb(${value > 0 ? "214 96 77" : "67 147 195"} / ${Math.min(Math.abs(value) / 2.5, 1)})`;
      }
    }
  }
}

class Checking {
  constructor(check, work, carriedOf) {
    Object.assign(this, { check, work, carriedOf, panel: byId("checking") });
    const field = byId("check-class");
    byId("check-typed").onsubmit = (event) => {
      event.preventDefault();
      const text = field.value.trim();
      const label = text.toLowerCase() === OTHER ? OTHER : text && work.classOf(text);
      if (!label) return;
      field.value = "";
      this.answer(label);
    };
    byId("check-again").onclick = () => this.act(() => work.edit(() => work.skipped.clear()));
    this.panel.onkeydown = (event) => {
      if (event.target === field || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      const action = this.keys.get(event.key.toLowerCase());
      if (!action) return;
      event.preventDefault();
      action();
    };
    work.addEventListener("change", () => this.show());
    this.panel.hidden = false;
    this.show();
  }

  act(action) {
    action();
    this.panel.focus({ preventScroll: true });
  }

  answer(label) {
    this.act(() => this.work.give([this.id], label));
  }

  show() {
    const { check, work } = this;
    const { unanswered } = work;
    const place = check.ids.findIndex((id) => unanswered.has(id) && !work.skipped.has(id));
    const nSkipped = [...unanswered].filter((id) => work.skipped.has(id)).length;
    const nAnswered = check.ids.length - unanswered.size;
    this.id = check.ids[place];
    byId("check-progress").value = nAnswered + nSkipped;
    byId("check-status").textContent = `${nAnswered} of ${check.ids.length} answered${nSkipped ? `, ${nSkipped} skipped` : ""}`;
    byId("check-row").hidden = place < 0;
    byId("check-done").hidden = place >= 0;
    byId("check-again").hidden = !nSkipped;
    const undo = () => this.act(() => work.undo());
    this.keys = new Map([["u", undo]]);
    if (place < 0) return;

    byId("check-id").textContent = [this.id, ...this.carriedOf(this.id)].join(" \u00b7 ");
    const choices = work.classes.map((name, k) => [k < 9 ? String(k + 1) : "", name, () => this.answer(name)]);
    choices.push(["o", OTHER, () => this.answer(OTHER)], ["s", "Skip", () => this.act(() => work.skip(this.id))], ["u", "Undo", undo]);
    this.keys = new Map([...choices.map(([key, , action]) => [key, action]), ["n", () => byId("check-class").focus()]]);
    byId("check-choices").replaceChildren();
    for (const [key, name, onclick] of choices) {
      const button = add(byId("check-choices"), "button", { onclick, value: name, ariaKeyShortcuts: key });
      if (key) add(button, "kbd", { textContent: key, ariaHidden: true });
      button.append(name);
    }
    const evidence = byId("check-evidence");
    const scrolled = evidence.firstChild?.scrollLeft ?? 0;
    evidence.replaceChildren();
    if (check.values[place]) (check.runs ? drawSeries : drawLevels)(evidence, check, check.values[place]);
    else add(evidence, "p", { textContent: "This result keeps no values of this row. Look it up in your table." });
    evidence.firstChild.scrollLeft = scrolled;
  }
}
