// The bar at the foot of the page, which labels the picked rows, and undoes and saves all work.
class Labelling {
  picked = new Set();
  isClosed = false; // the note on the saved file
  title = document.title;

  constructor(data, work, map) {
    Object.assign(this, { data, work, map });
    byId("labelling").onsubmit = (event) => {
      event.preventDefault();
      const text = byId("label").value.trim();
      const label = text && this.picked.size && work.classOf(text);
      if (label) this.give(label);
    };
    byId("remove").onclick = () => this.give("");
    byId("unpick").onclick = () => this.unpick();
    byId("undo").onclick = () => work.undo();
    for (const button of document.querySelectorAll("[data-save]")) button.onclick = () => this.save();
    byId("folder").value = work.folder;
    byId("folder").oninput = () => {
      work.folder = byId("folder").value;
      work.store();
      this.show();
    };
    byId("copy").onclick = () => navigator.clipboard.writeText(work.command).then(() => (byId("copy").textContent = "Copied"));
    byId("close").onclick = () => {
      this.isClosed = true;
      this.show();
      byId("labelling").querySelector("[data-save]").focus();
    };
    byId("zoom").onclick = () => {
      map.zoomed = map.zoomed ? null : map.picked;
      map.draw();
      this.show();
    };
    work.addEventListener("change", () => this.show());
    this.show();
  }

  pick(ids) {
    const { unanswered } = this.work;
    this.mark([...ids].filter((id) => !unanswered.has(id)));
    this.origin = document.activeElement;
    if (this.picked.size) byId("label").focus();
  }

  unpick() {
    this.mark([]);
    moveFocus(this.origin?.isConnected && this.origin !== document.body ? this.origin : byId("matches"));
  }

  mark(ids) {
    this.picked = new Set(ids);
    this.map.picked = [...this.data.ids.keys()].filter((row) => this.picked.has(this.data.ids[row]));
    this.map.mark();
    this.show();
  }

  give(label) {
    const { work } = this;
    const changing = [...this.picked].filter((id) => work.labelOf(id) !== label);
    const nReplaced = changing.filter((id) => work.labelOf(id)).length;
    const question = label
      ? `Label ${counted(changing.length, "row")} "${label}"? This replaces ${counted(nReplaced, "label")}.`
      : `Remove ${counted(changing.length, "label")}?`;
    if (this.picked.size > 1 && changing.length && !confirm(question)) return;
    if (changing.length) work.give(changing, label);
    this.unpick();
  }

  save() {
    this.isClosed = false;
    this.work.save();
    moveFocus(byId("saved"));
  }

  show() {
    const { work, picked } = this;
    const { isUnsaved } = work;
    byId("labelling").hidden = !picked.size && !work.changes.size && !work.history.length;
    byId("picking").hidden = !picked.size;
    byId("picked").textContent = `Picked: ${picked.size === 1 ? [...picked][0] : counted(picked.size, "row")}`;
    byId("changed").textContent = `${counted(work.changes.size, "change")}${isUnsaved ? ", not saved" : work.changes.size ? ", saved" : ""}`;
    byId("changed").classList.toggle("unsaved", isUnsaved);
    document.title = `${isUnsaved ? "\u25cf " : ""}${this.title}`;
    byId("undo").disabled = !work.history.length;
    for (const button of document.querySelectorAll("[data-save]")) button.disabled = !work.changes.size;
    byId("saved").hidden = this.isClosed || isUnsaved || !work.changes.size;
    byId("saved-name").textContent = work.savedName;
    byId("command").textContent = work.command;
    byId("copy").textContent = "Copy";
    byId("zoom").hidden = !this.map.zoomed && !this.map.picked.length;
    byId("zoom").ariaPressed = Boolean(this.map.zoomed);
    byId("classes").replaceChildren();
    for (const value of work.classes) add(byId("classes"), "option", { value });
  }
}
