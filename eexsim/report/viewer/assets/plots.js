// One supernova's plots: the whole light curve, and the first days with every fit.

const MARKERS = ["circle", "square", "diamond", "triangle"];
const INK = "#1b1f24";
const ZERO_POINT = 23.9;
const DETECTED = 3; // sigma, for a point to have a magnitude
const SAME_NIGHT = 0.4; // days
const AROUND_PEAK = [-30, 45]; // days that are shown at first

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
function rangeOfPoints({ series, includes = [], headroom = 0.08, isInverted }, [from, to]) {
  const points = series
    .filter(({ marker }) => marker && (isInverted || marker !== "limit"))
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
    this.pairs = { whole: new ChartPair(part("whole")), early: new ChartPair(part("early")) };
    // Bands and fits that are switched off stay so from one supernova to the next.
    this.hidden = new Set(sample.fits.filter(({ shown }) => !shown));
    for (const name of ["colour", "magnitudes"]) {
      part(name).addEventListener("change", () => {
        for (const pair of Object.values(this.pairs)) pair.ys = undefined;
        this.draw();
      });
    }
    part("reset").addEventListener("click", () => this.drawAfresh());
    part("all").addEventListener("click", () => this.pairs.whole.zoom(this.allTimes()));
  }

  show(row) {
    const points = this.sample.points(row);
    const bands = [...new Set(points.map(({ band }) => band))].sort((a, b) => a.rank - b.rank);
    Object.assign(this, { row, points, bands, fits: this.sample.fitsOf(row, points) });
    part("figure").hidden = !points.length;
    part("early").hidden = Number.isNaN(this.get("t_early"));
    part("bands").replaceChildren(...bands.map((band) => this.toggle(band, band.name)));
    part("fits").replaceChildren(...this.fits.map(({ fit }) => this.toggle(fit, fit.title, lineSample(fit))));
    this.drawAfresh();
  }

  get(key) {
    return this.sample.get(this.row, key);
  }

  toggle(bandOrFit, ...content) {
    const box = element("input", { type: "checkbox", checked: !this.hidden.has(bandOrFit) });
    box.style.accentColor = bandOrFit.colour || INK;
    box.addEventListener("change", () => {
      this.hidden[box.checked ? "delete" : "add"](bandOrFit);
      this.draw();
    });
    return element("label", {}, box, ...content);
  }

  drawAfresh() {
    for (const pair of Object.values(this.pairs)) pair.x = pair.ys = undefined;
    this.draw();
  }

  draw() {
    this.describe();
    if (!this.points.length) return;
    const isFitted = Number.isFinite(this.get("t_peak"));
    const [{ origin }] = this.sample.rowsOf("span", this.row);
    const [first, last] = this.allTimes();
    const [from, to] = AROUND_PEAK.map((day) => (isFitted ? day : origin + 2 * day));
    const xLabel = isFitted ? "Rest-frame days since maximum" : "MJD";
    this.drawPair("whole", this.clock("t_peak"), [Math.max(from, first), Math.min(to, last)], xLabel);
    const { start, days } = this.sample.closeUp;
    if (!part("early").hidden) this.drawPair("early", this.clock("t_early"), days, `Rest-frame days since ${start}`);
  }

  // Gives the rest-frame days since the time in this column; the MJD if there is none.
  clock(column) {
    const [start, z] = [this.get(column), this.get("z")];
    return Number.isNaN(start) ? (mjd) => mjd : (mjd) => (mjd - start) / (1 + z);
  }

  allTimes() {
    const [first, last] = extent(this.points.map(({ mjd }) => mjd)).map(this.clock("t_peak"));
    const margin = 0.5 + 0.02 * (last - first);
    return [first - margin, last + margin];
  }

  drawPair(name, time, home, xLabel) {
    const fits = this.fits.filter(({ fit }) => fit.panels.includes(name) && !this.hidden.has(fit));
    const spans = fits.filter(({ fit }) => fit.window).map(({ fit: { window: [from, to], colour } }) => ({ from, to, colour }));
    const upper = this.brightness(time, fits, name === "early" && this.get("focus"));
    const lower = part("colour").checked ? this.colours(time) : this.residuals(time, fits, name === "early");
    const isAlone = !this.fits.length && !part("colour").checked;
    part(name).querySelector(".lower").hidden = isAlone;
    this.pairs[name].draw(home, [
      { ...upper, spans, headroom: spans.length ? 0.14 : 0.08, xLabel: isAlone ? xLabel : "" },
      { ...lower, spans: spans.map(({ from, to }) => ({ from, to })), xLabel },
    ]);
  }

  shownBands() {
    return this.bands.filter((band) => !this.hidden.has(band));
  }

  // `place(point)` gives its y, and any error.
  series(band, points, time, place, style) {
    const places = points.map(place);
    return {
      label: band.name,
      colour: band.colour,
      marker: MARKERS[this.bands.indexOf(band) % MARKERS.length],
      x: points.map(({ mjd }) => time(mjd)),
      y: places.map(([y]) => y),
      error: places.map(([, error]) => error ?? 0),
      describe: (i) => describePoint(points[i], this.get("is_calibrated")),
      ...style,
    };
  }

  brightness(time, fits, focus) {
    const inMagnitudes = part("magnitudes").checked;
    const scaled = inMagnitudes ? magnitude : (flux) => flux;
    const curves = fits.flatMap(({ fit, curves }) =>
      curves
        .filter(({ band }) => !this.hidden.has(band))
        .map(({ band, mjd, flux }) => {
          const look = { label: `${fit.title}, ${band.name}`, colour: fit.colour || band.colour, dash: fit.dash };
          return { ...look, x: mjd.map(time), y: flux.map(scaled) };
        }),
    );
    const isBound = (point) => point.isLimit || (inMagnitudes && !isDetected(point));
    const measured = ({ flux, error }) => [scaled(flux), inMagnitudes ? (1.0857 * error) / flux : error];
    const bound = ({ isLimit, flux, error }) => [scaled(isLimit ? flux : Math.max(flux, 0) + DETECTED * error)];
    const points = this.shownBands().flatMap((band) => {
      const colour = !focus ? band.colour : band.name === focus ? INK : `${band.colour}55`;
      const own = this.points.filter((point) => point.band === band);
      const limits = { label: `${band.name} limits`, colour, marker: "limit", hollow: true };
      return [
        this.series(band, own.filter((point) => !isBound(point)), time, measured, { colour }),
        this.series(band, own.filter(isBound), time, bound, limits),
      ];
    });
    const labels = this.get("is_calibrated") ? ["Flux (µJy)", "AB magnitude"] : ["Flux (arbitrary)", "Magnitude (arbitrary)"];
    const axis = inMagnitudes ? { isInverted: true } : { rules: [{ y: 0 }], includes: [0] };
    return { series: [...curves, ...points], yLabel: labels[+inMagnitudes], ...axis };
  }

  residuals(time, fits, isEarly) {
    const series = fits.flatMap(({ fit, residuals }, k) =>
      this.shownBands().map((band) => {
        const own = residuals.filter((point) => point.band === band);
        return this.series(band, own, time, ({ pull }) => [pull], {
          label: `${fit.title}, ${band.name}`,
          hollow: fit.hollow && fits.length > 1,
          describe: (i) => `${band.name}: ${own[i].pull.toFixed(1)}σ from\n${fit.title}`,
          ...(fit.colour && { colour: fit.colour, marker: MARKERS[k % MARKERS.length] }),
        });
      }),
    );
    const threshold = isEarly && this.sample.closeUp.threshold;
    const rules = [{ y: 0 }, ...(threshold ? [{ y: threshold, dash: [2, 3] }] : [])];
    return { series, rules, yLabel: "Residual (σ)", includes: [-3, threshold || 3] };
  }

  // Each band less the next redder one that was detected on any of the same nights.
  colours(time) {
    const bands = this.shownBands();
    const detections = bands.map((band) => this.points.filter((point) => point.band === band && isDetected(point)));
    const series = bands.flatMap((band, k) => {
      const pairedWith = (others) =>
        detections[k]
          .map((point) => ({ ...point, red: others.find(({ mjd }) => Math.abs(mjd - point.mjd) < SAME_NIGHT) }))
          .filter(({ red }) => red);
      const pairs = detections.slice(k + 1).map(pairedWith).find(({ length }) => length);
      if (!pairs) return [];
      const label = `${band.name} − ${pairs[0].red.band.name}`;
      const place = ({ flux, error, red }) => [
        magnitude(flux) - magnitude(red.flux),
        1.0857 * Math.hypot(error / flux, red.error / red.flux),
      ];
      const describe = (i) => `${label}\n${place(pairs[i]).map((value) => value.toFixed(2)).join(" ± ")}`;
      return [this.series(band, pairs, time, place, { label, describe })];
    });
    return { series, yLabel: series.length === 1 ? series[0].label : "Colour (mag)" };
  }

  describe() {
    const [{ is_trimmed }] = this.sample.rowsOf("span", this.row);
    part("caption").textContent = [
      this.get("caption"),
      is_trimmed && `This page holds only the points within ${this.sample.keptDays} d of the peak.`,
      this.points.some(({ isLimit }) => isLimit) && `Open triangles are upper limits, at ${this.sample.limitSigma}σ.`,
      part("magnitudes").checked && `A point under ${DETECTED}σ is shown as a ${DETECTED}σ upper limit.`,
      part("colour").checked && "A colour is that of a band and the next redder one that is ticked.",
    ].filter(Boolean).join(" ");
  }
}

function magnitude(flux) {
  return ZERO_POINT - 2.5 * Math.log10(flux);
}

function isDetected({ isLimit, flux, error }) {
  return !isLimit && flux > DETECTED * error;
}

function describePoint(point, isCalibrated) {
  const { band, mjd, isLimit, flux, error } = point;
  const value = isLimit ? `under ${+flux.toPrecision(3)}` : `${+flux.toPrecision(4)} ± ${+error.toPrecision(3)}`;
  const hasMagnitude = isCalibrated && (isLimit || isDetected(point));
  return `${band.name}, MJD ${mjd.toFixed(2)}\n${value}${hasMagnitude ? ` (${magnitude(flux).toFixed(2)} mag)` : ""}`;
}

function lineSample({ colour, dash }) {
  const holder = element("span");
  holder.innerHTML = `<svg width="20" height="8"><path d="M0 4h20" stroke-width="2"/></svg>`;
  Object.assign(holder.style, { stroke: colour || INK, strokeDasharray: dash.join(" ") });
  return holder;
}
