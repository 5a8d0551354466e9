// One supernova's plots: the whole light curve, and the first days with every method's fit.

const MARKERS = ["circle", "square", "diamond", "triangle"];
const DASHES = [[], [7, 3], [7, 3, 2, 3], [2, 3]];
const WINDOW_START = -0.3; // days: a window starts with the night of the first detection
const ZERO_POINT = 23.9;

// Two charts on one time axis.
class ChartPair {
  constructor(section) {
    this.charts = [[".upper", 245], [".lower", 145]].map(
      ([selector, height], k) =>
        new Chart(section.querySelector(selector), height, (x, y) => this.zoom(x, y && { [k]: y })),
    );
  }

  // `home` is the range of times without a zoom. A panel's `includes` stay in its range of y.
  draw(home, panels) {
    Object.assign(this, { home, panels });
    this.charts.forEach((chart, k) => chart.draw(panels[k]));
    this.zoom(this.x, this.ys);
  }

  zoom(x, ys) {
    Object.assign(this, { x, ys });
    const times = x ?? this.home;
    this.charts.forEach((chart, k) => {
      chart.setRanges(times, ys?.[k] ?? rangeOfPoints(this.panels[k], times));
    });
  }
}

// A range for the points at these times that one clouded night cannot stretch.
function rangeOfPoints({ series, includes = [], headroom = 0.08 }, [from, to]) {
  const points = series
    .filter(({ marker }) => marker)
    .flatMap(({ x, y, error }) => x.map((time, i) => ({ time, y: y[i], error: error?.[i] ?? 0 })))
    .filter(({ time, y }) => from <= time && time <= to && Number.isFinite(y));
  const usual = points.map(({ error }) => error).sort((a, b) => a - b)[points.length >> 1];
  const ends = points
    .filter(({ y, error }) => error <= 5 * usual || Math.abs(y) > 5 * error)
    .flatMap(({ y, error }) => [y - error, y + error]);
  const [low, high] = extent([...includes, ...ends]);
  return high > low ? [low - 0.08 * (high - low), high + headroom * (high - low)] : [-1, 1];
}

function extent(values) {
  return [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), pick()));
}

class SupernovaPlots {
  constructor(sample) {
    this.sample = sample;
    this.whole = new ChartPair(part("whole"));
    this.early = new ChartPair(part("early"));
    // Bands and methods that are switched off stay so from one supernova to the next.
    this.hidden = new Set(sample.methods.filter(({ kind }) => kind === "model"));
    part("colour").addEventListener("change", () => this.draw());
    part("reset").addEventListener("click", () => {
      this.whole.zoom();
      if (sample.isAnalysed(this.row)) this.early.zoom();
    });
    part("all").addEventListener("click", () => this.whole.zoom(this.allTimes()));
  }

  show(row) {
    const { sample } = this;
    Object.assign(this, { row, nights: sample.nights(row) });
    this.bands = [...new Set(this.nights.map(({ band }) => band))].sort((a, b) => a.rank - b.rank);
    this.fits = (sample.isAnalysed(row) ? sample.methods : [])
      .map((method, k) => ({ method, k, ...sample.earlyFit(row, method) }))
      .filter(({ flux }) => flux.some(Number.isFinite));
    for (const pair of [this.whole, this.early]) pair.x = pair.ys = undefined;
    part("plots").hidden = part("tools").hidden = !this.nights.length;
    part("early").hidden = !sample.isAnalysed(row);
    part("colour").parentNode.hidden = !this.nights.some(({ colour }) => Number.isFinite(colour));
    part("bands").replaceChildren(...this.bands.map((band) => this.toggle(band, band.name)));
    part("fits").replaceChildren(
      ...this.fits.map(({ method, k }) => {
        const label = this.toggle(method, method.key === "score" ? "score's rise" : method.title);
        label.append(lineSample(method.colour, DASHES[k % DASHES.length]));
        return label;
      }),
    );
    this.draw();
  }

  toggle(bandOrMethod, text) {
    const box = element("input", { type: "checkbox", checked: !this.hidden.has(bandOrMethod) });
    box.style.accentColor = bandOrMethod.colour;
    box.addEventListener("change", () => {
      this.hidden[box.checked ? "delete" : "add"](bandOrMethod);
      this.draw();
    });
    return element("label", {}, box, text);
  }

  draw() {
    if (this.nights.length) this.drawWhole();
    if (this.sample.isAnalysed(this.row)) this.drawEarly();
  }

  // A night's rest-frame days since the time in this column; its MJD if there is none.
  clock(column) {
    const [start, z] = [column, "z"].map((key) => this.sample.get(this.row, key));
    return Number.isNaN(start) ? ({ mjd }) => mjd : ({ mjd }) => (mjd - start) / (1 + z);
  }

  allTimes() {
    const [first, last] = extent(this.nights.map(this.clock("t0")));
    const margin = 0.5 + 0.02 * (last - first);
    return [first - margin, last + margin];
  }

  // For each band that is shown, a series of its measurements and one of its upper limits.
  points(time, value, error, colourOf = (band) => band.colour) {
    const isMicrojansky = this.sample.get(this.row, "flux_label").includes("Jy");
    return this.bands.flatMap((band, k) =>
      (this.hidden.has(band) ? [] : [false, true]).map((isLimit) => {
        const nights = this.nights.filter((night) => night.band === band && night.isLimit === isLimit);
        return {
          label: isLimit ? `${band.name} limits` : band.name,
          colour: colourOf(band),
          marker: isLimit ? "limit" : MARKERS[k % MARKERS.length],
          hollow: isLimit,
          x: nights.map(time),
          y: nights.map((night) => night[value]),
          error: error && nights.map((night) => night[error]),
          describe: (i) => describeNight(nights[i], isMicrojansky),
        };
      }),
    );
  }

  drawWhole() {
    const { sample, row } = this;
    const [time, isFitted] = [this.clock("t0"), Number.isFinite(sample.get(row, "t0"))];
    const xLabel = isFitted ? "Rest-frame days since maximum" : "MJD";
    const curves = sample
      .saltCurves(row)
      .filter(({ band }) => !this.hidden.has(band))
      .map(({ band, flux }) => {
        return { label: `SALT ${band.name}`, colour: band.colour, dash: [], x: sample.saltPhases, y: flux };
      });
    const upper = {
      series: [...curves, ...this.points(time, "flux", "error")],
      yLabel: sample.get(row, "flux_label"),
      rules: [{ y: 0 }],
      includes: [0],
      xLabel: isFitted ? "" : xLabel,
    };
    const colours = {
      series: this.points(time, "colour", "colourError", () => "#1b1f24"),
      yLabel: `${sample.get(row, "search_band")} − ${sample.get(row, "red_band")}`,
    };
    const pulls = { series: this.points(time, "pull"), yLabel: "Pull", rules: [{ y: 0 }], includes: [-3, 3] };
    const lower = part("colour").checked && !part("colour").parentNode.hidden ? colours : pulls;
    part("whole").querySelector(".lower").hidden = !isFitted;
    this.whole.draw(isFitted ? sample.wholePhases : this.allTimes(), [upper, { ...lower, xLabel }]);
  }

  drawEarly() {
    const { sample, row } = this;
    const searched = this.bands.find(({ name }) => name === sample.get(row, "search_band"));
    const fits = this.fits.filter(({ method }) => !this.hidden.has(method));
    const ofSearched = this.hidden.has(searched) ? [] : fits;
    const windows = fits
      .filter(({ method }) => method.window)
      .map(({ method }) => ({ from: WINDOW_START, to: method.window, colour: method.colour }));
    const curves = ofSearched.map(({ method, k, flux }) => {
      const dash = DASHES[k % DASHES.length];
      return { label: method.title, colour: method.colour, dash, x: sample.ages, y: flux };
    });
    const colourOf = (band) => (band === searched ? "#1b1f24" : `${band.colour}55`);
    const upper = {
      series: [...curves, ...this.points(this.clock("t_fd"), "flux", "error", colourOf)],
      yLabel: sample.get(row, "flux_label"),
      rules: [{ y: 0 }],
      spans: windows,
      includes: [0],
      headroom: 0.14,
    };
    const lower = {
      series: ofSearched.map(({ method, k, pullAges, pulls }) => ({
        label: method.title,
        colour: method.colour,
        marker: MARKERS[k % MARKERS.length],
        x: pullAges,
        y: pulls,
        describe: (i) => `${method.title}: pull ${pulls[i].toFixed(1)}`,
      })),
      xLabel: "Rest-frame days since first detection",
      yLabel: "Pull",
      rules: [{ y: 0 }, { y: sample.minPull, dash: [2, 3] }],
      spans: windows.map(({ from, to }) => ({ from, to })),
      includes: [-3, sample.minPull],
    };
    this.early.draw([sample.ages[0], sample.ages.at(-1)], [upper, lower]);
  }
}

function describeNight({ band, mjd, isLimit, flux, error }, isMicrojansky) {
  const when = `${band.name}, MJD ${mjd.toFixed(2)}`;
  if (isLimit) return `${when}\nupper limit, taken as 0 ± ${+error.toPrecision(3)}`;
  const isDetected = isMicrojansky && flux > 3 * error;
  const magnitude = isDetected ? ` (${(ZERO_POINT - 2.5 * Math.log10(flux)).toFixed(2)} mag)` : "";
  return `${when}\n${+flux.toPrecision(4)} ± ${+error.toPrecision(3)}${magnitude}`;
}

function lineSample(colour, dash) {
  const holder = element("span");
  holder.innerHTML = `<svg width="20" height="8"><path d="M0 4h20" stroke-width="2"/></svg>`;
  Object.assign(holder.style, { stroke: colour, strokeDasharray: dash.join(" ") });
  return holder;
}
