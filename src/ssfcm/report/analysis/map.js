// The sampled rows as points. It tells of a click on one, and of those that a lasso caught.
const MOST_NAMED = 8;
const REACH = 14; // pixels, within which the pointer names a point
const GREY = "#c8c8c8";

class RowMap {
  withheld = new Set(); // the ids of the rows to leave out, as their colour and their neighbours would give their calls away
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
    new ResizeObserver(() => this.svg.clientWidth && this.svg.clientWidth !== this.width && this.draw()).observe(this.svg.parentElement);
    this.listen();
  }

  draw() {
    const { data, svg, view } = this;
    const [width, height] = [svg.clientWidth, svg.clientHeight];
    const isPlaced = (row) => view.points.every((values) => values[row] !== null);
    const all = [...data.rowClusters.keys()].filter(isPlaced);
    const rows = all.filter((row) => !this.withheld.has(data.ids[row]));
    byId("map-withheld").textContent = rows.length < all.length ? `Left out until you have checked them: ${counted(all.length - rows.length, "row")}.` : "";
    const framed = this.zoomed?.some(isPlaced) ? this.zoomed.filter(isPlaced) : all;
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
