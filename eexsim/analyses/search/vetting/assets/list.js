// The list of supernovae, with its filters and its order. Only the rows in view are in the page.

const ROW_HEIGHT = 26; // pixels, as in vetting.css
const SPARE_ROWS = 12;

class SupernovaList {
  // `onChoose(row)` gets the chosen supernova, or undefined when the filters leave none.
  constructor(sample, onChoose) {
    Object.assign(this, { sample, onChoose, box: part("list"), form: part("filters") });
    this.rows = this.sorted = sample.order;
    this.groups = groupsOf(sample);
    const { group, column } = this.form.elements;
    group.append(...this.groups.map(({ label }, k) => new Option(label, k)));
    for (const { key, label, decimals } of sample.columns) {
      if (decimals !== null) column.append(new Option(label, key));
    }
    this.box.querySelector("thead tr").append(...sample.columns.map((each) => this.heading(each)));
    this.form.addEventListener("input", () => this.refresh());
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.box.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.render()).observe(this.box);
  }

  heading(column) {
    const className = column.decimals === null ? "text" : "number";
    const cell = element("th", { className }, element("button", { type: "button" }, column.label));
    cell.dataset.column = column.key;
    cell.addEventListener("click", () => this.sortBy(column, cell));
    return cell;
  }

  // Numbers start with the highest and text with A; a third click restores the first order.
  sortBy({ key, decimals }, cell) {
    const cycle = decimals === null ? ["ascending", "descending"] : ["descending", "ascending"];
    const direction = cycle[cycle.indexOf(cell.getAttribute("aria-sort")) + 1];
    for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
    this.sorted = this.sample.order;
    if (direction) {
      cell.setAttribute("aria-sort", direction);
      const values = this.sample.order.map((_, row) => this.sample.get(row, key));
      const isEmpty = (row) => values[row] === "" || Number.isNaN(values[row]);
      const byText = new Intl.Collator(undefined, { numeric: true }).compare;
      const compare = decimals === null ? byText : (a, b) => a - b;
      const sign = direction === "ascending" ? 1 : -1;
      const filled = this.sorted.filter((row) => !isEmpty(row));
      filled.sort((a, b) => sign * compare(values[a], values[b]));
      this.sorted = [...filled, ...this.sorted.filter(isEmpty)];
    }
    this.filter();
    this.choose(this.rows[0]);
  }

  filter() {
    const { sample } = this;
    const { text, group, column, low, high, count } = this.form.elements;
    const wanted = text.value.trim().toLowerCase();
    const isNamed = (row) =>
      ["name", "iau_name", "subtype"].some(
        (key) => key in sample.texts && sample.get(row, key).toLowerCase().includes(wanted),
      );
    const [key, least, most] = [column.value, low.valueAsNumber, high.valueAsNumber];
    const isInside = (value) =>
      (Number.isNaN(least) || value >= least) && (Number.isNaN(most) || value <= most);
    const { has } = this.groups[group.value];
    this.rows = this.sorted.filter((row) => has(row) && isInside(sample.get(row, key)) && isNamed(row));
    count.value = `${countText(this.rows.length)} of ${countText(this.sorted.length)}`;
  }

  refresh() {
    this.filter();
    this.choose(this.rows.includes(this.chosen) ? this.chosen : this.rows[0]);
  }

  // Like `choose`, for a supernova that the filters may hide.
  reveal(row) {
    if (!this.rows.includes(row)) this.form.reset();
    this.filter();
    this.choose(row);
  }

  choose(row) {
    this.chosen = row;
    this.render(); // so that the box has the height of these rows before it scrolls
    const { box } = this;
    const top = this.rows.indexOf(row) * ROW_HEIGHT;
    const room = box.clientHeight - box.querySelector("thead").offsetHeight - ROW_HEIGHT;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top - room));
    this.render();
    this.onChoose(row);
  }

  neighbour(step) {
    return this.rows[this.rows.indexOf(this.chosen) + step];
  }

  step(step) {
    if (this.neighbour(step) !== undefined) this.choose(this.neighbour(step));
  }

  render() {
    const { box, rows } = this;
    const size = Math.ceil(box.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const above = Math.floor(box.scrollTop / ROW_HEIGHT) - SPARE_ROWS;
    const first = Math.max(0, Math.min(above, rows.length - size));
    const shown = rows.slice(first, first + size);
    const gap = (count) => element("tr", { style: `height: ${count * ROW_HEIGHT}px` });
    const below = rows.length - first - shown.length;
    const lines = shown.map((row) => this.line(row));
    box.querySelector("tbody").replaceChildren(gap(first), ...lines, gap(below));
  }

  line(row) {
    const { sample } = this;
    const flagged = sample.methods.filter((m) => sample.isFlagged(row, m)).map((m) => m.column);
    const cells = sample.columns.map(({ key, decimals }) => {
      const value = sample.get(row, key);
      const cell =
        decimals === null
          ? element("td", { title: value }, value)
          : element("td", { className: "number" }, Number.isNaN(value) ? "" : value.toFixed(decimals));
      cell.classList.toggle("flagged", flagged.includes(key) || (key === "outcome" && value === "candidate"));
      return cell;
    });
    const line = element("tr", { className: sample.isAnalysed(row) ? "" : "cut" }, ...cells);
    if (row === this.chosen) line.setAttribute("aria-current", "true");
    line.dataset.row = row;
    line.addEventListener("click", () => this.choose(row));
    return line;
  }
}

// The choices of the menu "Show" that hold any supernova.
function groupsOf(sample) {
  const outcome = (text) => (row) => sample.get(row, "outcome") === text;
  const cuts = sample.texts.outcome.filter((text) => text.startsWith("cut")).sort();
  return [
    ["all", () => true],
    ["candidates", outcome("candidate")],
    ["analysed", (row) => sample.isAnalysed(row)],
    ...sample.methods.map((m) => [`flagged by ${m.title}`, (row) => sample.isFlagged(row, m)]),
    ["with a warning", (row) => sample.get(row, "n_troubles") > 0],
    ["cut for any reason", (row) => !sample.isAnalysed(row)],
    ...cuts.map((text) => [text, outcome(text)]),
  ].flatMap(([name, has]) => {
    const count = sample.order.filter(has).length;
    return count ? [{ label: `${name} (${countText(count)})`, has }] : [];
  });
}

function countText(count) {
  return count.toLocaleString("en");
}
