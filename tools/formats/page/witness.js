// Pictures of what a simulation saw: a race's two threads, and a conflict's lanes and banks.

const LANES = 32;
const BANKS = 32;
const WORD_BYTES = 4;
const CELL = 7;
const MARGIN = { left: 30, top: 22 };

// 32 columns. A cell is {row, column, kind, title}.
function drawGrid({ rowCount, rowName, columnName, rowsTogether, cells, description }) {
  const x = (column) => MARGIN.left + column * CELL;
  const y = (row) => MARGIN.top + row * CELL;
  const across = (row) => `M${x(0)} ${y(row)}H${x(LANES)}`;
  const down = (column) => `M${x(column)} ${y(0)}V${y(rowCount)}`;
  const eighths = (count) => range(Math.ceil(count / 8)).map((index) => 8 * index);
  const dividers = range(Math.ceil(rowCount / rowsTogether)).slice(1);
  const size = { width: x(LANES) + 1, height: y(rowCount) + 2 };
  return svg(
    "svg",
    { class: "grid", role: "img", "aria-label": description, ...size },
    svg("path", { class: "lines", d: [...range(rowCount + 1).map(across), ...range(LANES + 1).map(down)].join("") }),
    svg("path", { class: "dividers", d: dividers.map((index) => across(index * rowsTogether)).join("") }),
    svg("text", { x: x(0), y: 8 }, columnName),
    svg("text", { x: x(0) - 4, y: y(0) - 3, "text-anchor": "end" }, rowName),
    eighths(LANES).map((column) => svg("text", { x: x(column), y: y(0) - 3 }, column)),
    eighths(rowCount).map((row) => svg("text", { x: x(0) - 4, y: y(row + 1), "text-anchor": "end" }, row)),
    cells.map(({ row, column, kind, title }) =>
      svg("rect", { class: kind, x: x(column), y: y(row), width: CELL, height: CELL }, svg("title", {}, title)),
    ),
  );
}

const drawKey = (kind, ...text) => html("p", {}, html("i", { class: `key ${kind}` }), text);

function drawThreads(witness, launch) {
  const [width, height = 1, depth = 1] = launchOption(launch, "block");
  const axes = depth > 1 ? 3 : height > 1 ? 2 : 1;
  const cells = witness.threads.map((thread, index) => {
    const position = thread[0] + width * (thread[1] + height * thread[2]);
    const [row, column] = [Math.floor(position / LANES), position % LANES];
    const name = axes === 1 ? thread[0] : `(${thread.slice(0, axes)})`;
    return { row, column, kind: index ? "second" : "first", title: `thread ${name}: warp ${row}, lane ${column}` };
  });
  const rowCount = Math.ceil((width * height * depth) / LANES);
  const description = "The two threads in their block";
  return html(
    "figure",
    { class: "threads" },
    drawGrid({ rowCount, rowName: "warp", columnName: "lane", rowsTogether: rowCount, cells, description }),
    html(
      "figcaption",
      {},
      cells.map((cell) => drawKey(cell.kind, cell.title)),
      launchOption(launch, "cluster") && html("p", { class: "aside" }, "the message names their blocks"),
    ),
  );
}

// Wide accesses go in groups of lanes. Some loads take two groups at once, and then need fewer passes.
function lanesTogether({ size, lane_offsets: offsets, passes_needed: needed }) {
  const width = Math.min(LANES, (BANKS * WORD_BYTES) / size);
  const groups = new Set(offsets.flatMap((offset, lane) => (offset === null ? [] : Math.floor(lane / width))));
  return groups.size > needed ? 2 * width : width;
}

// A cell clashes if its group needs another word of the same bank too.
function bankCells({ size, lane_offsets: offsets }, rowsTogether) {
  const cells = offsets.flatMap((offset, lane) =>
    range(offset === null ? 0 : Math.ceil(size / WORD_BYTES)).map((index) => {
      const word = Math.floor(offset / WORD_BYTES) + index;
      return { row: lane, column: word % BANKS, word, group: Math.floor(lane / rowsTogether) };
    }),
  );
  for (const cell of cells) {
    const rivals = cells.filter((other) => other.column === cell.column && other.group === cell.group);
    cell.depth = new Set(rivals.map((other) => other.word)).size;
    cell.kind = cell.depth > 1 ? "clash" : "alone";
    cell.title = `lane ${cell.row}: ${hex(cell.word * WORD_BYTES)}, in bank ${cell.column}`;
  }
  return cells;
}

function drawBanks(witness) {
  const rowsTogether = lanesTogether(witness);
  const cells = bankCells(witness, rowsTogether);
  const worst = cells.reduce((a, b) => (b.depth > a.depth ? b : a));
  const description = "The banks that each lane uses";
  return html(
    "figure",
    { class: "banks" },
    drawGrid({ rowCount: LANES, rowName: "lane", columnName: "bank", rowsTogether, cells, description }),
    html(
      "figcaption",
      {},
      html("p", {}, html("strong", {}, counted(witness.passes, "pass", "passes")), ` for ${witness.passes_needed}`),
      drawKey("clash", `bank ${worst.column} serves ${worst.depth} words in turn`),
      cells.some((cell) => cell.kind === "alone") && drawKey("alone", "no conflict"),
      rowsTogether < LANES && html("p", { class: "aside" }, `${rowsTogether} lanes go at a time`),
    ),
  );
}

function drawWitness({ witness, launch }, kernel) {
  if (witness?.lane_offsets) return drawBanks(witness);
  const told = [launch, kernel?.launch].find((each) => each && launchOption(each, "block"));
  return witness?.threads.length === 2 && Boolean(told) && drawThreads(witness, told);
}
