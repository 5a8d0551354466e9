// The list of supernovae, with its filters and its order. Only the rows in view are in the page.

const ROW_HEIGHT = 26; // pixels, as in viewer.css
const SPARE_ROWS = 12;
const MARK_COLUMNS = [
  { key: "mark", label: "Mark", decimals: null },
  { key: "note", label: "Note", decimals: null },
];
const SEARCHED = ["name", "iau_name", "subtype", "sample", "note"];

class SupernovaList {
  // `onChoose(row)` gets the chosen supernova, or undefined when the filters leave none.
  constructor(sample, marks, onChoose) {
    Object.assign(this, { sample, marks, onChoose, box: part("list"), form: part("filters") });
    this.rows = this.sorted = sample.order;
    this.groups = groupsOf(sample, (row, key) => this.get(row, key));
    const [name, ...others] = sample.columns;
    this.columns = [name, MARK_COLUMNS[0], ...others, MARK_COLUMNS[1]];
    const { group, column } = this.form.elements;
    group.append(...this.groups.map((_, k) => new Option("", k)));
    this.countGroups();
    for (const { key, label, decimals } of sample.columns) {
      if (decimals !== null) column.append(new Option(label, key));
    }
    this.box.querySelector("thead tr").append(...this.columns.map((each) => this.heading(each)));
    this.form.addEventListener("input", () => this.refresh());
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.box.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.render()).observe(this.box);
  }

  get(row, key) {
    return key in UNMARKED ? this.marks.get(this.sample.names[row])[key] : this.sample.get(row, key);
  }

  countGroups() {
    this.groups.forEach(([name, has], k) => {
      this.form.elements.group.options[k].text = `${name} (${countText(this.sample.order.filter(has).length)})`;
    });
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
      const values = this.sample.order.map((_, row) => this.get(row, key));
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
    const squeezed = (words) => words.toLowerCase().replaceAll(" ", "");
    const wanted = squeezed(text.value).replace(/^(sn|at)(?=\d{4}[a-z])/, ""); // SN 2018oh is 2018oh
    const isNamed = (row) => SEARCHED.some((key) => squeezed(this.get(row, key)).includes(wanted));
    const [key, least, most] = [column.value, low.valueAsNumber, high.valueAsNumber];
    const isInside = (value) =>
      (Number.isNaN(least) || value >= least) && (Number.isNaN(most) || value <= most);
    const [, has] = this.groups[group.value];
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
    const cells = this.columns.map(({ key, decimals }) => {
      const value = this.get(row, key);
      const cell =
        decimals === null
          ? element("td", { title: value }, value)
          : element("td", { className: "number" }, Number.isNaN(value) ? "" : (+value.toFixed(decimals)).toFixed(decimals)); // no -0.0
      cell.classList.toggle("notable", key === "outcome" && this.get(row, "is_notable") > 0);
      return cell;
    });
    const line = element("tr", { className: Number.isNaN(this.get(row, "t_early")) ? "unfitted" : "" }, ...cells);
    if (row === this.chosen) line.setAttribute("aria-current", "true");
    Object.assign(line.dataset, { row, mark: this.get(row, "mark") });
    line.addEventListener("click", () => this.choose(row));
    return line;
  }
}

// The choices of the menu "Show": each a name, and a test of a row.
function groupsOf(sample, get) {
  const holding = (key, text) => (row) => get(row, key) === text;
  const outcomes = new Set(sample.order.map((row) => get(row, "outcome")));
  const found = [
    ...[...outcomes].map((text) => [text, holding("outcome", text)]),
    ...sample.groups.map(([text, rows]) => [text, Set.prototype.has.bind(new Set(rows))]),
    ["with a warning", (row) => sample.rowsOf("trouble", row).length],
  ];
  return [
    ["all", () => true],
    ...found.filter(([, has]) => sample.order.some(has)),
    ["accepted", holding("mark", "accept")],
    ["rejected", holding("mark", "reject")],
    ["unmarked", holding("mark", "")],
    ["with a note", (row) => get(row, "note")],
  ];
}
