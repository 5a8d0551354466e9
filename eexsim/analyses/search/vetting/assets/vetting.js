// Joins the list, the plots, the words on one supernova, the keyboard and the address.

const STEP_KEYS = { ArrowRight: 1, j: 1, ArrowLeft: -1, k: -1 };
const LIST_KEYS = { ArrowDown: 1, ArrowUp: -1 }; // elsewhere these scroll the page

addEventListener("DOMContentLoaded", async () => {
  const content = JSON.parse(part("data").textContent);
  const sample = new Sample(content, await unpack(content.arrays));
  const isSingle = sample.order.length === 1;
  part("wait").hidden = true;
  part("browse").hidden = part("supernova").querySelector("header").hidden = isSingle;

  const plots = new SupernovaPlots(sample);
  let shown;
  const list = new SupernovaList(sample, (row) => {
    part("supernova").hidden = row === undefined;
    part("previous").disabled = list.neighbour(-1) === undefined;
    part("next").disabled = list.neighbour(1) === undefined;
    if (row === undefined || row === shown) return;
    describe(sample, row, isSingle);
    plots.show(row);
    if (shown !== undefined) setAddress(part("name").hash);
    shown = row;
  });

  part("previous").addEventListener("click", () => list.step(-1));
  part("next").addEventListener("click", () => list.step(1));
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("select, input:not([type=checkbox])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = STEP_KEYS[event.key] ?? (list.box.contains(event.target) && LIST_KEYS[event.key]);
    if (!step) return;
    event.preventDefault();
    list.step(step);
  });

  function follow(hash) {
    const row = rowNamed(sample, hash);
    if (row === undefined) return false;
    list.reveal(row);
    document.getElementById("vetting").scrollIntoView();
    return true;
  }
  addEventListener("hashchange", () => follow(location.hash));
  addEventListener("click", (event) => {
    // A link to the supernova that is shown changes no address, but should still lead to it.
    if (event.target.matches("a") && event.target.hash === location.hash) follow(location.hash);
  });
  if (!follow(location.hash)) list.refresh();
});

function rowNamed(sample, hash) {
  const name = new URLSearchParams(`name=${hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("name");
  return sample.order.find((row) => name && sample.get(row, "name") === name);
}

// Browsers refuse addresses that change as fast as a held key repeats.
function setAddress(hash) {
  clearTimeout(setAddress.timer);
  const before = location.hash;
  setAddress.timer = setTimeout(() => location.hash === before && history.replaceState(null, "", hash), 200);
}

function describe(sample, row, isSingle) {
  const name = sample.get(row, "name");
  Object.assign(part("name"), { textContent: name, href: `#${encodeURIComponent(name.toWellFormed?.() ?? name)}` });
  part("name").nextElementSibling.textContent = sample.get(row, "verdict");
  part("fit").textContent = sample.get(row, "fit");
  part("caption").textContent = caption(sample, row);
  const troubles = isSingle ? [] : sample.troublesOf(row); // the top of the report has them
  part("troubles").replaceChildren(...troubles.map((text) => element("li", {}, text)));
  part("troubles").hidden = !troubles.length;
  part("methods").hidden = !sample.isAnalysed(row);
  if (sample.isAnalysed(row)) describeMethods(sample, row);
}

function caption(sample, row) {
  const nights = sample.nights(row);
  if (!nights.length) return "";
  const [reddening, kept] = [sample.get(row, "mwebv"), sample.keptPhases];
  const isFitted = Number.isFinite(sample.get(row, "t0"));
  const dust = reddening
    ? `corrected for Milky Way dust with E(B-V) = ${reddening.toFixed(3)}`
    : "with no correction for Milky Way dust";
  return [
    `Nightly means, ${dust}.`,
    kept && isFitted && `This page holds those from ${kept[0]} to +${kept[1]} d.`,
    nights.some(({ isLimit }) => isLimit) && "Open triangles are upper limits, which count as zero flux.",
    isFitted && "The curves through the whole light curve are the SALT fit.",
    sample.isAnalysed(row) &&
      `The close-up has the search band, ${sample.get(row, "search_band")}, in black with each ` +
        "method's fit to it. Bars mark the windows, and the dotted line is the threshold.",
  ].filter(Boolean).join(" ");
}

function describeMethods(sample, row) {
  const line = (tag, texts, className = "") =>
    element("tr", { className }, ...texts.map((text) => element(tag, {}, text)));
  const lines = sample.methods.map((method) => {
    const value = sample.get(row, method.column);
    const texts = [
      method.title,
      sample.reasons[sample.get(row, `reason_${method.key}`)],
      Number.isFinite(value) ? `${method.evidence} ${value.toFixed(2)}` : "",
      method.threshold,
      method.window ?? "",
      sample.get(row, `${method.key}_model`) || "",
    ];
    return line("td", texts, sample.isFlagged(row, method) && method.kind !== "model" ? "flagged" : "");
  });
  const headings = ["Method", "Verdict", "Evidence", "Threshold", "Window (d)", "Best model"];
  const box = part("methods");
  box.querySelector("thead").replaceChildren(line("th", headings));
  box.querySelector("tbody").replaceChildren(...lines);
  const hasModels = sample.methods.some(({ kind }) => kind === "model");
  box.querySelector("p").textContent = `${sample.rule} ${hasModels ? sample.modelNote : ""}`;
}
