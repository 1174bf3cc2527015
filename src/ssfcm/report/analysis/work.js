// What the user has done in the page: the labels that they changed, and the drawn rows that they skipped.
// It can be undone, outlasts a reload, and is saved as a file of the changes alone, which --labels lays over the earlier labels.
const REMOVED = "(removed)";
const OTHER = "other";

class Work extends EventTarget {
  changes = new Map(); // by id: the new label, or "" for none
  skipped = new Set();
  history = [];
  savedName = null;
  folder = "~/Downloads";

  constructor(data) {
    super();
    this.data = data;
    this.given = new Map(data.labels);
    this.key = `ssfcm ${byId("data").dataset.digest}`;
    try {
      const { state, ...rest } = JSON.parse(localStorage.getItem(this.key)) ?? { state: this.state };
      Object.assign(this, { state, ...rest });
    } catch {
      // The browser allows no storage, which `store` finds too.
    }
    addEventListener("beforeunload", (event) => this.isUnsaved && !this.isStored && this.history.length && event.preventDefault());
  }

  get state() {
    return { changes: [...this.changes], skipped: [...this.skipped] };
  }

  set state({ changes, skipped }) {
    Object.assign(this, { changes: new Map(changes), skipped: new Set(skipped) });
  }

  store() {
    try {
      localStorage.setItem(this.key, JSON.stringify({ state: this.state, savedName: this.savedName, folder: this.folder }));
      this.isStored = true;
    } catch {
      this.isStored = false; // so the browser asks before the page is left
    }
  }

  edit(change) {
    this.history.push(this.state);
    change();
    this.announce();
  }

  announce() {
    this.store();
    this.dispatchEvent(new Event("change"));
  }

  give(ids, label) {
    this.edit(() => {
      for (const id of ids) {
        if (label === (this.given.get(id) ?? "")) this.changes.delete(id);
        else this.changes.set(id, label);
      }
    });
  }

  skip(id) {
    this.edit(() => this.skipped.add(id));
  }

  undo() {
    if (!this.history.length) return;
    this.state = this.history.pop();
    this.announce();
  }

  labelOf(id) {
    return this.changes.get(id) ?? this.given.get(id) ?? "";
  }

  get classes() {
    const typed = [...this.changes.values()].filter((label) => label && label !== OTHER);
    return [...new Set([...this.data.classes, ...typed])];
  }

  // The class that was meant by this text, or null if it is a new one and the user takes it back.
  classOf(text) {
    const { classes } = this;
    const known = classes.includes(text) ? text : classes.find((name) => name.toLowerCase() === text.toLowerCase());
    const others = classes.length ? ` Your classes so far: ${classes.slice(0, 30).join(", ")}.` : "";
    return known ?? (confirm(`Make a new class, "${text}"?${others}`) ? text : null);
  }

  // The drawn rows that have no answer. Their calls stay hidden, and only the check may label them.
  get unanswered() {
    return new Set(this.data.check.ids.filter((id) => !this.changes.has(id)));
  }

  get text() {
    // As in our other files, a leading apostrophe keeps a spreadsheet from running a cell as a formula.
    const isFormula = (text) => /^([=@\t\r]|[-+](?!(\d*\.?\d+([eE][-+]?\d+)?)?$))/.test(text);
    const cell = (text) => `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
    const lines = [["id", "label"], ...[...this.changes].map(([id, label]) => [id, label || REMOVED])];
    return lines.map((line) => `${line.map(cell).join(",")}\n`).join("");
  }

  // Named by a hash (FNV-1a) of its text. A browser renames a file whose name is taken, and the command would then read the older one.
  get fileName() {
    const hash = new TextEncoder().encode(this.text).reduce((sum, byte) => Math.imul(sum ^ byte, 16777619), 2166136261);
    return `labels-${(hash >>> 0).toString(16).padStart(8, "0")}.csv`;
  }

  get isUnsaved() {
    return this.changes.size > 0 && this.fileName !== this.savedName;
  }

  get command() {
    const [, home, path] = `${this.folder.trim().replace(/[\\/]$/, "") || "."}/${this.savedName}`.match(/^(~\/)?(.*)$/);
    const quoted = /^[\w@%+=:,./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
    return `${this.data.command} --labels ${home ?? ""}${quoted}`.trim();
  }

  save() {
    const href = URL.createObjectURL(new Blob(["\ufeff", this.text], { type: "text/csv" }));
    this.savedName = this.fileName;
    Object.assign(document.createElement("a"), { href, download: this.savedName }).click();
    this.announce();
  }
}
