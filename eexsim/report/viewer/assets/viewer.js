// Joins the list, the plots, the marks, the words on one supernova, the keyboard and the address.

addEventListener("DOMContentLoaded", async () => {
  const content = JSON.parse(part("data").textContent);
  new Viewer(new Sample(content, await unpack(content.arrays)));
});

class Viewer {
  constructor(sample) {
    Object.assign(this, { sample, isSingle: sample.order.length === 1 });
    part("wait").hidden = true;
    part("explanation").textContent = sample.explanation;
    for (const name of ["browse", "header", "list-keys"]) part(name).hidden = this.isSingle;
    this.plots = new SupernovaPlots(sample);
    this.marks = new Marks(sample.marks, () => {
      this.list.countGroups();
      this.list.render();
      this.showMarks();
    });
    this.list = new SupernovaList(sample, this.marks, (row) => this.show(row));
    this.listen();
    if (!this.isSingle) linkNames(sample.names);
    if (!this.follow(location.hash)) this.list.refresh();
  }

  listen() {
    const { list, marks } = this;
    part("previous").addEventListener("click", () => list.step(-1));
    part("next").addEventListener("click", () => list.step(1));
    part("save").addEventListener("click", () => marks.save());
    for (const mark of ["accept", "reject"]) {
      part(mark).addEventListener("click", () => this.edit({ mark: marks.get(this.name).mark === mark ? "" : mark }));
    }
    part("note").addEventListener("input", () => this.edit({ note: part("note").value }));
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("hashchange", () => this.follow(location.hash));
    addEventListener("click", ({ target }) => {
      // A link to the supernova that is shown changes no address, but should still lead to it.
      if (target.matches("a") && target.hash === location.hash) this.follow(location.hash);
    });
    addEventListener("beforeunload", (event) => !marks.isKept && marks.edits.size && event.preventDefault());
  }

  // The arrow keys are left to the browser, which scrolls with them.
  press(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (target.matches("input:not([type=checkbox])")) {
      if (key === "Enter" || key === "Escape") target.blur();
      return;
    }
    const onSupernova = {
      j: () => this.list.step(1),
      k: () => this.list.step(-1),
      a: () => this.edit({ mark: "accept" }),
      r: () => this.edit({ mark: "reject" }),
      u: () => this.edit({ mark: "" }),
      n: () => part("note").focus(),
      m: () => part("magnitudes").click(),
      c: () => part("colour").click(),
    }[key.toLowerCase()];
    const anywhere = { "/": () => this.list.form.elements.text.select(), s: () => this.marks.save() }[key.toLowerCase()];
    if (!onSupernova && !anywhere) return;
    event.preventDefault();
    const { top, bottom } = part("supernova").getBoundingClientRect();
    if (anywhere) anywhere();
    else if (top < innerHeight && bottom > 0) onSupernova();
    else this.scrollIntoView(); // nothing is marked unseen
  }

  get name() {
    return this.sample.names[this.row];
  }

  edit(change) {
    this.marks.set(this.name, change);
  }

  // With the list, if there is room for that and the plots.
  scrollIntoView() {
    const whole = document.getElementById("viewer");
    const needed = part("figure").getBoundingClientRect().top - whole.getBoundingClientRect().top + 400;
    (needed < innerHeight || part("supernova").hidden ? whole : part("supernova")).scrollIntoView();
  }

  follow(hash) {
    const name = new URLSearchParams(`name=${hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("name");
    const row = name ? this.sample.names.indexOf(name) : -1;
    if (row < 0) return false;
    this.list.reveal(row);
    this.scrollIntoView();
    return true;
  }

  show(row) {
    const { sample, list } = this;
    part("supernova").hidden = row === undefined;
    part("previous").disabled = list.neighbour(-1) === undefined;
    part("next").disabled = list.neighbour(1) === undefined;
    if (row === undefined || row === this.row) return;
    if (this.row !== undefined) setAddress(addressOf(sample.names[row]));
    this.row = row;
    Object.assign(part("name"), { textContent: this.name, href: addressOf(this.name) });
    part("name").nextElementSibling.textContent = sample.get(row, "verdict");
    const troubles = this.isSingle ? [] : sample.rowsOf("trouble", row); // the top of the report has them
    part("troubles").replaceChildren(...troubles.map(({ text }) => element("li", {}, text)));
    part("troubles").hidden = !troubles.length;
    showDetails(sample.rowsOf("detail", row));
    this.showMarks();
    this.plots.show(row);
  }

  showMarks() {
    const { marks } = this;
    const { mark, note } = marks.get(this.name);
    for (const each of ["accept", "reject"]) part(each).setAttribute("aria-pressed", mark === each);
    if (part("note").value !== note) part("note").value = note;
    const [all, fresh] = [marks.rows().length, marks.edits.size];
    part("save").textContent = `Save marks${all ? ` (${countText(all)})` : ""}`;
    part("pending").hidden = !fresh;
    part("pending").textContent =
      `${marks.isKept ? "" : "This browser does not keep marks when the page is closed. "}` +
      `The results above lack ${countText(fresh)} of your changes. Save them, and run again with --marks marks.csv.`;
  }
}

// As a table like those of page.html, without the columns that are empty.
function showDetails(rows) {
  const filled = Object.keys(rows[0] ?? {}).filter((key) => rows.some((row) => row[key]));
  const cell = (label, text) => {
    const made = element("td", { className: text.length > 32 ? "long" : "" }, text);
    made.dataset.label = label;
    return made;
  };
  const lines = rows.map((row) => element("tr", {}, ...filled.map((key) => cell(key, row[key]))));
  const table = part("details");
  table.replaceChildren(element("tr", {}, ...filled.map((key) => element("th", {}, key))), ...lines);
  table.classList.toggle("wide", filled.length > 3);
  table.parentNode.hidden = !rows.length;
}

function addressOf(name) {
  return `#${encodeURIComponent(name.toWellFormed?.() ?? name)}`;
}

// Browsers refuse addresses that change as fast as a held key repeats.
function setAddress(hash) {
  clearTimeout(setAddress.timer);
  const before = location.hash;
  setAddress.timer = setTimeout(() => location.hash === before && history.replaceState(null, "", hash), 200);
}

// Where the answer, a warning or a table lists supernovae, each becomes a link.
function linkNames(names) {
  const texts = [...document.querySelectorAll(".answer, .answer li, .warnings li, .routine li, .scroll td:not([data-key])")]
    .flatMap((box) => [...box.childNodes])
    .filter((node) => node instanceof Text);
  const all = texts.map(({ data }) => data).join("\n");
  const found = names.filter((name) => name && Number.isNaN(+name) && all.includes(name));
  if (!found.length) return;
  const choices = found.sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const listed = new RegExp(`(?<=[(]|[,:] | and |Without )(${choices.join("|")})(?=[,.)]| and | at |$)`);
  for (const node of texts) {
    const pieces = node.data.split(listed);
    node.replaceWith(...pieces.map((text, k) => (k % 2 ? element("a", { href: addressOf(text) }, text) : text)));
  }
}
