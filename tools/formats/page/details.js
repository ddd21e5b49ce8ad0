// The right side: one kernel, finding, launch or line, or one input that was not checked.

const MOST_FINDINGS = 25;
const MOST_KERNEL_LINKS = 10;
const MOST_SHAPES = 8;
const MOST_UNREACHED = 20;

const drawBadge = (severity, text = severity) => html("span", { class: `badge ${severity}`, title: severity }, text);
const sayPlace = ({ file, line }) => (line ? `${file}:${line}` : file);
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

// The column counts bytes. The word there is marked.
function markColumn(text, column) {
  const before = new TextDecoder().decode(new TextEncoder().encode(text).subarray(0, Math.max(0, column - 1)));
  const word = column > 1 && text.startsWith(before) && /^(\w+|\S)/u.exec(text.slice(before.length))?.[0];
  return word ? [before, html("mark", {}, word), text.slice(before.length + word.length)] : text;
}

function drawSource(place, linesAround, remark) {
  const lines = Object.entries(results.excerpts[sayPlace(place)] ?? {})
    .filter(([line]) => Math.abs(line - place.line) <= linesAround)
    .map(([line, text]) => {
      const isOwn = Number(line) === place.line;
      const code = html("code", {}, isOwn ? markColumn(text, place.column) : text);
      return html("div", { class: isOwn ? "line own" : "line" }, html("span", {}, line), code);
    });
  const name = html("span", { class: "place", title: place.file }, baseName(sayPlace(place)));
  return html("div", { class: "source" }, html("p", {}, name, remark && ` ${remark}`), lines);
}

const drawRemark = (kind, text) => Boolean(text) && html("p", { class: "advice" }, html("b", {}, `${kind}: `), text);

function drawFinding(finding, kernel) {
  const related = finding.related.map((place) => drawSource(place, 0, place.message));
  return html(
    "article",
    { class: `finding ${finding.severity}` },
    html("h3", {}, drawBadge(finding.severity), ` ${finding.rule}`),
    html("p", { class: "message" }, finding.message),
    html(
      "div",
      { class: "evidence" },
      html("div", {}, drawSource(finding, 2, finding.label), related),
      drawWitness(finding, kernel),
    ),
    drawRemark("note", finding.note),
    drawRemark("note", finding.launch && `in ${finding.launch}`),
    drawRemark("help", finding.help),
  );
}

function saySimulation({ simulated, reason, launch }) {
  if (simulated === "no") return reason && `not simulated: ${reason}`;
  if (isOfRun) return reason && `run in part: ${reason}`;
  const how = `simulated${simulated === "partial" ? " in part" : ""}`;
  return launch && `${how} with ${launch}${reason && `: ${reason}`}`;
}

function sayCoverage({ simulated, guessed, accesses, accesses_reached, launches, blocks, blocks_run }) {
  if (simulated === "no") return [];
  return [
    guessed.length > 0 && `guessed: ${guessed.join(", ")}`,
    (isOfRun || launches > 1) && counted(launches, "launch", "launches"),
    blocks > 0 && `${number(blocks_run)} of ${number(blocks)} blocks run`,
    accesses > 0 && `${number(accesses_reached)} of ${number(accesses)} shared accesses reached`,
  ];
}

function drawNames(kernel) {
  const names = [...new Set([kernel.demangled, kernel.name])].filter((name) => name !== kernel.short);
  const lines = names.map((name) => html("p", {}, html("code", {}, name)));
  return names.length > 0 && html("details", {}, html("summary", {}, "Full name"), lines);
}

function drawLayout(kernel) {
  if (!kernel.variables) return html("p", { class: "aside" }, "It has no layout: “Not checked” says why.");
  const bounds = [
    kernel.may_shrink && "An upper bound: an optimiser or ptxas may drop variables.",
    kernel.may_grow && "A lower bound: linking or spilling may add to it.",
  ];
  return [
    kernel.variables.length ? drawWindow(kernel) : html("p", { class: "aside" }, "It has no shared memory."),
    bounds.map((text) => text && html("p", { class: "aside" }, text)),
    drawOccupancy(kernel),
  ];
}

function drawShapes({ shapes }) {
  const draw = (text) => html("li", {}, html("code", {}, text));
  const wrap = (more) => html("li", {}, more);
  return shapes.length > 0 && html("ul", { class: "shapes" }, inBatches(shapes, MOST_SHAPES, draw, wrap));
}

function drawUnreached(places, linesAround) {
  return (
    places.length > 0 &&
    html(
      "article",
      { class: "finding unreached" },
      html("h3", {}, "Not reached"),
      html("p", { class: "message" }, "No launch made these shared accesses, so they are not checked."),
      inBatches(places, MOST_UNREACHED, (place) => drawSource(place, linesAround)),
    )
  );
}

function drawKernelDetails(kernel) {
  const facts = [kernel.file, kernel.arch, saySimulation(kernel), ...sayCoverage(kernel)].filter(Boolean);
  return [
    html("h2", {}, kernel.short),
    html("div", { class: "facts aside" }, html("p", {}, facts.join(" · ")), drawNames(kernel)),
    drawShapes(kernel),
    drawLayout(kernel),
    inBatches(kernel.sightings, MOST_FINDINGS, ({ finding }) => drawFinding(finding, kernel)),
    drawUnreached(kernel.unreached, 0),
  ];
}

function drawFindingDetails(finding, addressOf) {
  const drawLink = (kernel) =>
    html("li", {}, html("a", { href: addressOf(kernel) }, kernel.short), ` · ${kernel.arch} · ${kernel.file}`);
  return [
    html("h2", {}, sayPlace(finding)),
    drawFinding(finding, finding.kernels[0]),
    html(
      "ul",
      { class: "kernels aside" },
      inBatches(finding.kernels, MOST_KERNEL_LINKS, drawLink, (more) => html("li", {}, more)),
    ),
  ];
}

const drawKernelLink = (kernel, addressOf) =>
  html("p", { class: "facts aside" }, html("a", { href: addressOf(kernel) }, kernel.short));

// A fault that several launches reach is told of the first.
function drawLaunchDetails({ kernel, text }, addressOf) {
  const own = kernel.sightings.filter(({ finding }) => finding.launch.startsWith(text));
  return [
    html("h2", {}, text),
    drawKernelLink(kernel, addressOf),
    own.length === 0 && html("p", { class: "aside" }, "No finding was first seen in this launch."),
    inBatches(own, MOST_FINDINGS, ({ finding }) => drawFinding(finding, kernel)),
  ];
}

function drawUnreachedDetails(place, addressOf) {
  return [html("h2", {}, sayPlace(place)), drawKernelLink(place.kernel, addressOf), drawUnreached([place], 2)];
}

function drawUncheckedDetails(input) {
  const badge = input.unusable ? drawBadge("error", "unusable") : drawBadge("note", "not checked");
  return [html("h2", {}, sayPlace(input)), html("p", { class: "message" }, badge, ` ${input.reason}`)];
}
