// One panel of points with error bars and of curves, drawn by uPlot.
//
// A series is { label, colour, x, y } and either `dash`, for a curve, or `marker`. Points may have
// `error`, `hollow` and `describe(i)`, which gives the text shown near the pointer.

const MARKER_CORNERS = {
  square: [[-0.85, -0.85], [0.85, -0.85], [0.85, 0.85], [-0.85, 0.85]],
  diamond: [[0, -1.25], [1.25, 0], [0, 1.25], [-1.25, 0]],
  triangle: [[0, -1.25], [1.15, 0.85], [-1.15, 0.85]],
  limit: [[0, 1.25], [1.15, -0.85], [-1.15, -0.85]],
};

class Chart {
  // `onZoom(x, y)` gets the ranges that the user asks for; a missing one is left to the owner.
  constructor(element, height, onZoom) {
    Object.assign(this, { element, height, onZoom, plot: null, series: [] });
    element.chart = this;
    this.tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
    new ResizeObserver(() => {
      if (element.clientWidth) this.plot?.setSize({ width: element.clientWidth, height });
    }).observe(element);
    for (const kind of ["touchstart", "touchmove"]) {
      element.addEventListener(kind, (event) => this.zoomByTouch(event), { passive: false });
    }
  }

  // `rules` are horizontal lines, { y, dash }; `spans` are shaded ranges of x, { from, to, colour }.
  draw({ series, xLabel, yLabel, rules = [], spans = [], isInverted = false }) {
    this.plot?.destroy();
    this.series = series.filter(({ y }) => y.some(Number.isFinite));
    const tables = this.series.map(({ x, y }) => [x, y.map((v) => (Number.isFinite(v) ? v : null))]);
    const axis = {
      stroke: "#38414a",
      font: "12px system-ui",
      labelFont: "13px system-ui",
      labelSize: 20,
      grid: { stroke: "#e9edf1", width: 1 },
      ticks: { stroke: "#c4ccd4", width: 1, size: 4 },
      values: (plot, ticks) => ticks.map((tick) => String(+tick.toPrecision(10))),
    };
    const options = {
      width: this.element.clientWidth,
      height: this.height,
      padding: [6, 14, xLabel ? 0 : 6, 0],
      legend: { show: false },
      scales: { x: { time: false, auto: false }, y: { auto: false, dir: isInverted ? -1 : 1 } },
      axes: [
        xLabel ? { ...axis, label: xLabel, size: 26 } : { ...axis, size: 0, values: () => [] },
        { ...axis, label: yLabel, size: 54, space: 26 },
      ],
      series: [{}, ...this.series.map(seriesOptions)],
      cursor: {
        x: false,
        y: false,
        points: { show: false },
        drag: { x: true, y: true, uni: 20, dist: 4, setScale: false },
        bind: { dblclick: () => () => this.onZoom() },
      },
      hooks: {
        drawAxes: [(plot) => drawGuides(plot, rules, spans)],
        setSelect: [() => this.zoomToSelection()],
        setCursor: [() => this.describeNearest()],
      },
    };
    this.plot = new uPlot(options, tables.length ? uPlot.join(tables) : [[]], this.element);
    this.plot.over.append(this.tip);
    this.plot.over.addEventListener("wheel", (event) => this.zoomByWheel(event));
  }

  setRanges(x, y) {
    this.plot.batch(() => {
      this.plot.setScale("x", { min: x[0], max: x[1] });
      this.plot.setScale("y", { min: y[0], max: y[1] });
    });
  }

  zoomToSelection() {
    const { plot } = this;
    const { left, top, width, height } = plot.select;
    if (!width || !height) return;
    const range = (from, size, scale) =>
      [from, from + size].map((position) => plot.posToVal(position, scale)).sort((a, b) => a - b);
    const y = height < plot.over.clientHeight - 1 ? range(top, height, "y") : undefined;
    const x = range(left, width, "x");
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    this.onZoom(x, y);
  }

  zoomByWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    const { min, max } = this.plot.scales.x;
    const centre = this.plot.posToVal(event.offsetX, "x");
    const factor = Math.exp(Math.max(-0.25, Math.min(0.25, event.deltaY / 100)));
    this.onZoom([min, max].map((end) => centre + factor * (end - centre)));
  }

  // Two fingers zoom and move the times. One scrolls the page.
  zoomByTouch(event) {
    if (event.touches.length !== 2) return;
    if (event.cancelable) event.preventDefault();
    const [one, other] = event.touches;
    const { left, width } = this.plot.over.getBoundingClientRect();
    const middle = ((one.clientX + other.clientX) / 2 - left) / width;
    const apart = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    const { min, max } = this.plot.scales.x;
    if (event.type === "touchstart") this.pinch = { centre: min + middle * (max - min), reach: apart * (max - min) };
    else if (this.pinch) this.onZoom([0, 1].map((end) => this.pinch.centre + ((end - middle) * this.pinch.reach) / apart));
  }

  describeNearest() {
    const { plot, tip } = this;
    const { left, top } = plot.cursor;
    let [nearest, text] = [14, ""]; // pixels
    for (const { x, y, describe } of left < 0 ? [] : this.series.filter((each) => each.describe)) {
      x.forEach((time, i) => {
        const apart = Math.hypot(plot.valToPos(time, "x") - left, plot.valToPos(y[i], "y") - top);
        if (apart < nearest) [nearest, text] = [apart, describe(i)];
      });
    }
    Object.assign(tip, { hidden: !text, textContent: text });
    const side = left > plot.over.clientWidth / 2 ? "calc(-100% - 10px)" : "10px";
    tip.style.cssText = `left: ${left}px; top: ${top}px; translate: ${side} -100%`;
  }
}

function seriesOptions(series) {
  const shared = { label: series.label, stroke: series.colour, points: { show: false } };
  if (!series.marker) {
    const dash = series.dash.map((length) => length * uPlot.pxRatio);
    return { ...shared, width: 1.5, dash, spanGaps: true, pxAlign: 0 };
  }
  const fill = series.hollow ? "#fff0" : series.colour;
  return { ...shared, width: 1, fill, paths: (plot) => pointPaths(plot, series) };
}

function pointPaths(plot, { x, y, error, marker }) {
  const [markers, bars] = [new Path2D(), new Path2D()];
  const radius = 2.6 * uPlot.pxRatio;
  const height = (value) => plot.valToPos(value, "y", true);
  x.forEach((time, i) => {
    if (!Number.isFinite(y[i])) return;
    const [left, top] = [plot.valToPos(time, "x", true), height(y[i])];
    if (error?.[i]) {
      bars.moveTo(left, height(y[i] - error[i]));
      bars.lineTo(left, height(y[i] + error[i]));
    }
    if (marker === "circle") {
      markers.moveTo(left + radius, top);
      markers.arc(left, top, radius, 0, 2 * Math.PI);
    } else {
      MARKER_CORNERS[marker].forEach(([right, down], corner) => {
        markers[corner ? "lineTo" : "moveTo"](left + radius * right, top + radius * down);
      });
      markers.closePath();
    }
  });
  bars.addPath(markers);
  const clip = new Path2D();
  clip.rect(plot.bbox.left, plot.bbox.top, plot.bbox.width, plot.bbox.height);
  return { stroke: bars, fill: markers, clip };
}

function drawGuides(plot, rules, spans) {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  spans.forEach(({ from, to, colour }, k) => {
    const [left, right] = [from, to].map((time) => plot.valToPos(time, "x", true));
    ctx.fillStyle = "#1b1f2408";
    ctx.fillRect(left, bbox.top, right - left, bbox.height);
    if (!colour) return;
    ctx.fillStyle = colour;
    ctx.fillRect(left, bbox.top + (1 + 5 * k) * pixel, right - left, 3 * pixel);
  });
  Object.assign(ctx, { strokeStyle: "#7b858f", lineWidth: pixel });
  for (const { y, dash = [] } of rules) {
    const top = plot.valToPos(y, "y", true);
    ctx.setLineDash(dash.map((length) => length * pixel));
    ctx.beginPath();
    ctx.moveTo(bbox.left, top);
    ctx.lineTo(bbox.left + bbox.width, top);
    ctx.stroke();
  }
  ctx.restore();
}
