// The user's marks and notes by name. They are kept in the browser, and saved for marks.py.

const UNMARKED = { mark: "", note: "" };

class Marks {
  // `given` are the rows of the file that the command read.
  constructor(given, onChange) {
    this.given = new Map(given.map(([name, mark, note]) => [name, { mark, note }]));
    Object.assign(this, { onChange, key: `eexsim marks ${location.pathname}`, edits: new Map(), isKept: true });
    this.load();
    addEventListener("storage", () => {
      this.load(); // another tab has changed them
      onChange();
    });
  }

  // Each edit remembers what it replaced. If the command has since read something else, that wins.
  load() {
    try {
      const edits = JSON.parse(localStorage.getItem(this.key)) ?? [];
      this.edits = new Map(edits.filter(([name, { was }]) => areAlike(was, this.asGiven(name))));
    } catch {
      this.isKept = false;
    }
  }

  asGiven(name) {
    return this.given.get(name) ?? UNMARKED;
  }

  get(name) {
    return this.edits.get(name) ?? this.asGiven(name);
  }

  set(name, change) {
    const edit = { ...this.get(name), ...change, was: this.asGiven(name) };
    if (areAlike(edit, edit.was)) this.edits.delete(name);
    else this.edits.set(name, edit);
    try {
      localStorage.setItem(this.key, JSON.stringify([...this.edits]));
    } catch {
      this.isKept = false;
    }
    this.onChange();
  }

  // With those of supernovae that this report lacks, so that saving loses none.
  rows() {
    return [...new Set([...this.given.keys(), ...this.edits.keys()])]
      .map((name) => ({ name, ...this.get(name) }))
      .filter(({ mark, note }) => mark || note);
  }

  save() {
    const lines = this.rows().map(({ name, mark, note }) => [name, mark, note].map(csvCell).join(","));
    // Excel needs the byte order mark to read UTF-8.
    const file = new Blob(["\ufeff", ["name,mark,note", ...lines, ""].join("\r\n")], { type: "text/csv" });
    element("a", { href: URL.createObjectURL(file), download: "marks.csv" }).click();
  }
}

function areAlike(one, other) {
  return one.mark === other.mark && one.note === other.note;
}

// An apostrophe keeps a spreadsheet from running text as a formula. In many countries Excel starts
// a new cell at each semicolon, so one goes there too.
function csvCell(text) {
  const harmless = text.trim().replace(/^(?='*[=+\-@])|(?<=[;\t])(?=['" ]*[=+\-@])/g, "'");
  return /[",;\t\r\n]/.test(harmless) ? `"${harmless.replaceAll('"', '""')}"` : harmless;
}
