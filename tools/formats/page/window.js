// A kernel's window as rows of bars on one scale, so that an overlap is two bars in one column; and
// the blocks that fit on an SM.

const MOST_WINDOW_ROWS = 60;

// A function's variable goes by its own name.
const labelOf = (variable) => /::([^:<>()]+)$/.exec(variable.demangled)?.[1] ?? variable.demangled;

const endOf = (spans) => spans.reduce((end, [offset, size]) => Math.max(end, offset + size), 0);

// A row is {kind, label, title, offset, size, align, remark}. An unknown size is null.
function layoutRows(kernel) {
  const rows = [];
  let end = kernel.reserved_bytes;
  const padTo = (offset) => {
    if (offset > end) rows.push({ kind: "padding", label: "padding", offset: end, size: offset - end });
  };
  if (end) rows.push({ kind: "reserved", label: "reserved", offset: 0, size: end });
  let isOverrun = false;
  let firstDynamic;
  for (const variable of kernel.variables) {
    const { offset, size, align } = variable;
    const row = { kind: "static", label: labelOf(variable), title: variable.demangled, offset, size, align };
    if (variable.misplaced) {
      Object.assign(row, { kind: "overlap", runsOn: true, remark: "meant to be dynamic: runs on over all after it" });
    } else if (isOverrun) {
      Object.assign(row, { kind: "overlap", remark: "overwritten" });
    }
    if (variable.storage === "dynamic") {
      row.kind = row.kind === "static" ? "dynamic" : row.kind;
      row.size = kernel.dynamicBytes && Math.max(0, kernel.dynamic_offset + kernel.dynamicBytes - offset);
      row.remark ??= firstDynamic && `shares its bytes with ${firstDynamic.label}`;
      firstDynamic ??= row;
    }
    padTo(offset);
    rows.push(row);
    isOverrun ||= variable.misplaced;
    end = Math.max(end, offset + size);
  }
  if (!firstDynamic) padTo(kernel.reserved_bytes + kernel.static_bytes);
  return rows;
}

// A misplaced variable is simulated where it belongs, so those addresses are not this window's.
const showsSimulation = (kernel) => kernel.simulated !== "no" && !kernel.hasOverlap;

// The findings that happen at an address.
function faultsOf(kernel) {
  const sightings = showsSimulation(kernel) ? kernel.sightings : [];
  return sightings.filter(
    ({ finding, offset }) =>
      offset !== null && finding.witness?.size && finding.space === "shared" && finding.severity !== "note",
  );
}

// A wild address must not squeeze the rest. What has no known end gets the last fifth.
function scaleOf(kernel, rows, faults) {
  const touched = showsSimulation(kernel) ? [...kernel.read, ...kernel.written] : [];
  const known = Math.max(endOf(rows.map((row) => [row.offset, row.size ?? 0])), endOf(touched), 16);
  const near = faults
    .map(({ finding, offset }) => [offset, finding.witness.size])
    .filter(([offset]) => offset < 4 * known);
  const isOpen = rows.some((row) => row.size === null || row.runsOn);
  return Math.max(isOpen ? known * 1.25 : known, endOf(near) * 1.02);
}

function drawBar(kind, offset, size, scale) {
  const percent = (bytes) => `${(100 * bytes) / scale}%`;
  const style = `left: ${percent(offset)}; width: ${percent(Math.min(size ?? scale, scale - offset))}`;
  return html("div", { class: `bar ${kind}${size === null ? " open" : ""}`, style });
}

function drawTableRow({ kind, label, title, offset, size, align, remark }, track) {
  const cell = (text) => html("td", { class: "numeric" }, text);
  return html(
    "tr",
    { class: kind },
    html("th", { scope: "row", title }, label),
    cell(offset != null && hex(offset)),
    cell(size === null ? "dynamic" : number(size)),
    cell(align),
    html("td", {}, html("div", { class: "track" }, track), remark && html("div", { class: "remark" }, remark)),
  );
}

function drawLayoutRow(row, scale) {
  const overrun = row.runsOn && drawBar("overrun", row.offset, null, scale);
  return drawTableRow(row, [overrun, drawBar(row.kind, row.offset, row.size, scale)]);
}

// One path holds them all, since a strided access leaves thousands.
function drawSpans(kind, spans, scale) {
  const outline = spans.map(([offset, size]) => `M${offset} 0h${size}v1h${-size}z`).join("");
  const size = spans.reduce((sum, span) => sum + span[1], 0);
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${scale} 1`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { d: outline }),
  );
  return drawTableRow({ kind, label: kind, size }, picture);
}

function drawFault({ finding, offset }, scale) {
  const { size } = finding.witness;
  const isInside = offset < scale;
  const row = { kind: `fault ${finding.severity}`, label: finding.rule, offset, size };
  row.remark = !isInside && "past the right edge";
  return drawTableRow(row, isInside && drawBar("fault", offset, size, scale));
}

function drawAxis(scale) {
  const step = 2 ** Math.ceil(Math.log2(scale / 6));
  const say = (bytes) => (step >= 1024 && bytes ? `${number(bytes / 1024)} KiB` : number(bytes));
  const ticks = range(Math.ceil((0.93 * scale) / step)).map((index) =>
    html("span", { style: `left: ${(100 * index * step) / scale}%` }, say(index * step)),
  );
  return html("div", { class: "axis" }, ticks);
}

function drawWindow(kernel) {
  const rows = layoutRows(kernel);
  const faults = faultsOf(kernel);
  const scale = scaleOf(kernel, rows, faults);
  const body = (items, draw) =>
    html(
      "tbody",
      {},
      inBatches(items, MOST_WINDOW_ROWS, draw, (button) => html("tr", {}, html("td", { colspan: 5 }, button))),
    );
  const headings = ["Offset", "Bytes", "Align"].map((text) => html("th", { class: "numeric" }, text));
  return html(
    "table",
    { class: "window" },
    html("thead", {}, html("tr", {}, html("th", {}, "Window"), headings, html("td", {}, drawAxis(scale)))),
    body(rows, (row) => drawLayoutRow(row, scale)),
    showsSimulation(kernel) && [
      !isOfRun && body(["written", "read"], (kind) => drawSpans(kind, kernel[kind], scale)),
      faults.length > 0 && body(faults, (fault) => drawFault(fault, scale)),
    ],
  );
}

function adviceOnBlocks(budgets, bytes) {
  const blocks = blocksFor(budgets, bytes);
  if (!blocks) return `${counted(bytes - budgets[0], "byte")} more than a block can have.`;
  const spare = `${counted(budgets[blocks - 1] - bytes, "byte")} to spare`;
  if (blocks === budgets.length) return `${spare}; no SM holds more blocks.`;
  return `${spare}; ${number(bytes - budgets[blocks])} fewer would fit ${blocksFor(budgets, budgets[blocks])}.`;
}

function drawOccupancy(kernel) {
  const budgets = budgetsOf(kernel);
  if (!budgets)
    return html("p", { class: "aside" }, "Its architecture is not known, so neither are its blocks per SM.");
  const outcome = html("output", {});
  const update = (dynamicBytes) => {
    const bytes = kernel.static_bytes + dynamicBytes;
    const blocks = blocksFor(budgets, bytes);
    const slots = budgets.map((_, index) => html("i", { class: index < blocks ? "taken" : null }));
    fill(
      outcome,
      html("strong", {}, `Room for ${counted(blocks, "block")} per SM`),
      html("span", { class: "slots", "aria-hidden": true }, slots),
      html(
        "p",
        { class: "aside" },
        adviceOnBlocks(budgets, bytes),
        blocks > 1 && " Threads and registers also set limits.",
      ),
    );
  };
  update(kernel.dynamicBytes ?? 0);
  const input = html("input", {
    type: "number",
    min: 0,
    value: kernel.dynamicBytes ?? 0,
    oninput: () => update(Math.max(0, Math.trunc(input.valueAsNumber) || 0)),
  });
  return html(
    "div",
    { class: "occupancy" },
    outcome,
    kernel.hasDynamic && html("label", {}, "with ", input, " dynamic bytes"),
  );
}
