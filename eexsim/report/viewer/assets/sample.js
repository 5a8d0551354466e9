// Questions to the data of content.py. A supernova is its row in the viewer's table.

class Sample {
  constructor(content, arrays) {
    Object.assign(this, content, { arrays });
    this.listed = new Map(this.tables.supernova.map((column) => [column.key, column]));
    this.names = this.order.map((_, row) => this.get(row, "name"));
  }

  // A cell of the list: text or a number; "" or NaN where it is empty.
  get(row, key) {
    return this.listed.has(key) ? this.cell("supernova", this.listed.get(key), row) : "";
  }

  cell(table, { key, texts }, index) {
    const values = this.arrays[`${table}.${key}`];
    const width = values.length / this.arrays[table].at(-1);
    if (width > 1) return [...values.subarray(index * width, (index + 1) * width)];
    return texts ? (texts[values[index]] ?? "") : values[index];
  }

  // A supernova's rows in another table, as objects.
  rowsOf(table, row) {
    const [first, end] = this.arrays[table]?.subarray(row, row + 2) ?? [0, 0];
    return Array.from({ length: end - first }, (_, i) =>
      Object.fromEntries(this.tables[table].map((column) => [column.key, this.cell(table, column, first + i)])),
    );
  }

  points(row) {
    const [{ origin }] = this.rowsOf("span", row);
    return this.rowsOf("point", row).map(({ days, band, is_limit, flux, error }) => {
      return { mjd: origin + days, band: this.bands[band], isLimit: Boolean(is_limit), flux, error };
    });
  }

  // The fits that a supernova has, each with its curves and its residuals.
  fitsOf(row, points) {
    const stretch = 1 + this.get(row, "z");
    return this.fits
      .map((fit, k) => ({
        fit,
        curves: this.rowsOf(`curve${k}`, row).map(({ band, origin, flux }) => {
          return { band: this.bands[band], flux, mjd: fit.days.map((day) => origin + day * stretch) };
        }),
        residuals: this.rowsOf(`pull${k}`, row).map(({ point, pull }) => ({ ...points[point], pull })),
      }))
      .filter(({ curves }) => curves.length);
  }
}

// An element. Strings among its children stay text, which is what keeps users' names harmless.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function part(name) {
  return document.getElementById(`viewer-${name}`);
}

function countText(count) {
  return count.toLocaleString("en");
}
