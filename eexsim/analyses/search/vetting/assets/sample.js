// Questions to the data of content.py and curves.py. A supernova is its row in detections.csv.

class Sample {
  constructor(content, arrays) {
    Object.assign(this, content, { arrays, order: [...arrays.order] });
  }

  // A cell: text or a number; "" or NaN where it is empty.
  get(row, key) {
    const value = this.arrays[`column_${key}`]?.[row];
    return key in this.texts ? (this.texts[key][value] ?? "") : (value ?? NaN);
  }

  isAnalysed(row) {
    return this.arrays.place_among_analysed[row] >= 0;
  }

  isFlagged(row, method) {
    return this.get(row, `reason_${method.key}`) === "excess";
  }

  troublesOf(row) {
    return this.troubles.filter((text, k) => this.arrays[`trouble_${k}`][row]);
  }

  nights(row) {
    const { arrays } = this;
    return this.rowsOf("night", row).map((i) => ({
      mjd: arrays.origin[row] + arrays.night_days[i],
      band: this.bands[arrays.night_band[i]],
      isLimit: Boolean(arrays.night_is_limit[i]),
      flux: arrays.night_flux[i],
      error: arrays.night_error[i],
      pull: arrays.night_pull[i],
      colour: arrays.night_colour[i],
      colourError: arrays.night_colour_error[i],
    }));
  }

  // The SALT fit at `saltPhases`, in each band.
  saltCurves(row) {
    return this.rowsOf("salt", row).map((i) => ({
      band: this.bands[this.arrays.salt_band[i]],
      flux: this.curve("salt_flux", i, this.saltPhases.length),
    }));
  }

  // A method's fit to an analysed supernova at `ages`, and its pulls at `pullAges`.
  earlyFit(row, method) {
    const place = this.arrays.place_among_analysed[row];
    const early = this.rowsOf("early", place);
    return {
      flux: this.curve(`curve_${method.key}`, place, this.ages.length),
      pullAges: early.map((i) => this.arrays.early_age[i]),
      pulls: early.map((i) => this.arrays[`early_pull_${method.key}`][i]),
    };
  }

  rowsOf(kind, owner) {
    const [first, end] = this.arrays[`${kind}_offsets`].subarray(owner, owner + 2);
    return Array.from({ length: end - first }, (_, i) => first + i);
  }

  curve(name, index, length) {
    return [...this.arrays[name].subarray(index * length, (index + 1) * length)];
  }
}

// An element. Strings among its children stay text, which is what keeps users' names harmless.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function part(name) {
  return document.getElementById(`vetting-${name}`);
}
