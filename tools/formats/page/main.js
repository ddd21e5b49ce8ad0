// The lists, the keys, and the address, which names what is shown: "#kernels/12".

// A library's kernels all start with the same namespaces.
const listedName = (kernel) => kernel.short.replace(/^(void )?((\w+|\(anonymous namespace\))::)*/, "");
const twoLines = (first, second) => [html("p", { title: first }, first), html("p", { class: "aside" }, second)];

const kernelColumns = [
  {
    title: "Kernel",
    width: "minmax(0, 1fr)",
    keyOf: (kernel) => `${listedName(kernel)} ${kernel.arch}`,
    draw: (kernel) => twoLines(listedName(kernel), [kernel.arch, baseName(kernel.file)].filter(Boolean).join(" · ")),
  },
  {
    title: "Findings",
    width: "6.8em",
    isNumeric: true,
    keyOf: (kernel) => kernel.counts.reduce((key, count) => key * 2 ** 16 + count),
    draw: (kernel) => kernel.counts.map((count, index) => count > 0 && drawBadge(SEVERITIES[index], count)),
  },
  {
    title: "Bytes",
    width: "5.2em",
    isNumeric: true,
    keyOf: (kernel) => kernel.bytes,
    draw: (kernel) => kernel.variables && `${number(kernel.bytes)}${kernel.dynamicBytes === null ? "+" : ""}`,
  },
  {
    title: "Blocks",
    width: "5.3em",
    isNumeric: true,
    keyOf: (kernel) => kernel.blocksPerSm,
    draw: (kernel) => kernel.blocksPerSm != null && `${kernel.dynamicBytes === null ? "≤" : ""}${kernel.blocksPerSm}`,
  },
];

const findingColumns = [
  {
    title: "Severity",
    width: "6.4em",
    keyOf: (finding) => String(SEVERITIES.indexOf(finding.severity)),
    draw: (finding) => drawBadge(finding.severity),
  },
  { title: "Rule", width: "11em", keyOf: (finding) => finding.rule },
  {
    title: "Place",
    width: "minmax(0, 1fr)",
    keyOf: (finding) => baseName(sayPlace(finding)),
    draw: (finding) => twoLines(baseName(sayPlace(finding)), finding.function || finding.demangled),
  },
];

const uncheckedColumns = [
  { title: "Input", width: "minmax(0, 1fr)", keyOf: (input) => baseName(input.file) },
  { title: "Reason", width: "minmax(0, 1fr)", keyOf: (input) => input.reason },
];

const launchColumns = [
  { title: "Kernel", width: "minmax(0, 1fr)", keyOf: ({ kernel }) => listedName(kernel) },
  ...Object.entries({ grid: "Grid", block: "Block", "dynamic-bytes": "Dynamic" }).map(([name, title]) => ({
    title,
    width: "6.5em",
    isNumeric: true,
    keyOf: ({ text }) => launchOption(text, name)?.reduce((product, factor) => product * factor),
    draw: ({ text }) => chevronsOf(text)?.[name],
  })),
];

const unreachedColumns = [
  { title: "Place", width: "minmax(0, 1fr)", keyOf: (place) => baseName(sayPlace(place)) },
  { title: "Kernel", width: "minmax(0, 1fr)", keyOf: ({ kernel }) => listedName(kernel) },
];

const addressOfKernel = (kernel) => addressOf(views[0], kernel);

const viewsOfRun = [
  {
    name: "launches",
    title: "Launches",
    items: launches,
    columns: launchColumns,
    textOf: ({ kernel, text }) => [kernel.demangled, text],
    drawDetails: (launch) => drawLaunchDetails(launch, addressOfKernel),
  },
  {
    name: "unreached",
    title: "Not reached",
    items: unreachedLines,
    columns: unreachedColumns,
    textOf: (place) => [sayPlace(place), place.kernel.demangled],
    drawDetails: (place) => drawUnreachedDetails(place, addressOfKernel),
  },
];

const views = [
  {
    name: "kernels",
    title: "Kernels",
    items: results.kernels,
    columns: kernelColumns,
    sortColumn: findings.length ? 1 : 2,
    isDescending: true,
    textOf: (kernel) => [
      kernel.demangled,
      kernel.name,
      kernel.arch,
      kernel.file,
      ...(kernel.variables ?? []).map(labelOf),
      ...kernel.sightings.map(({ finding }) => `${finding.severity} ${finding.rule}`),
    ],
    drawDetails: drawKernelDetails,
  },
  {
    name: "findings",
    title: "Findings",
    items: findings,
    columns: findingColumns,
    textOf: (finding) => [finding.severity, finding.rule, sayPlace(finding), finding.function, finding.message],
    drawDetails: (finding) => drawFindingDetails(finding, addressOfKernel),
  },
  ...(isOfRun ? viewsOfRun : []),
  {
    name: "unchecked",
    title: "Not checked",
    items: results.unchecked,
    columns: uncheckedColumns,
    textOf: (input) => [input.file, input.reason],
    drawDetails: drawUncheckedDetails,
  },
].map((view) => ({ sortColumn: 0, isDescending: false, query: "", ...view }));

const addressOf = (view, item) => `#${view.name}${item ? `/${view.items.indexOf(item)}` : ""}`;

function showDetails(view) {
  const nothing = html("p", { class: "aside" }, view.items.length ? "Nothing matches the search." : "None.");
  fill(byId("details"), view.selected ? view.drawDetails(view.selected) : nothing).scrollTop = 0;
  // Browsers ration changes of the address, and a key that is held would use them up.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", addressOf(view, view.selected)), 300);
}

let addressTimer;
const list = new List(showDetails);

function showView(view) {
  for (const each of views) each.button.ariaCurrent = each === view;
  byId("search").value = view.query;
  list.show(view);
}

function followAddress() {
  const [name, index] = location.hash.slice(1).split("/");
  const view = views.find((each) => each.name === name) ?? views.find((each) => each.items.length) ?? views[0];
  if (/^\d+$/.test(index) && view.items[index]) {
    view.selected = view.items[index];
    if (!matching(view, [view.selected]).length) view.query = "";
  }
  showView(view);
}

// Returns whether it has dealt with the key.
function handleKey({ key, target }) {
  const isSearching = target === byId("search");
  const isInList = target === list.element || target === document.body;
  if (key === "/" && !isSearching) {
    byId("search").focus();
    byId("search").select();
  } else if (key === "Enter" && (isInList || isSearching)) {
    (isSearching ? list.element : byId("details")).focus();
  } else if (key === "Escape" && !isSearching) {
    list.element.focus();
  } else {
    return (isInList || (isSearching && key !== "Home" && key !== "End")) && list.move(key);
  }
  return true;
}

for (const view of views) {
  const count = html("span", { class: "count" }, number(view.items.length));
  view.button = html("button", { onclick: () => showView(view) }, `${view.title} `, count);
}
fill(
  byId("views"),
  views.map((view) => view.button),
);
fill(byId("inputs"), results.inputs.join(" "));
fill(byId("summary"), results.summary);
fill(document.querySelector("title"), `${baseName(results.inputs[0])} · smemfix`);
byId("search").oninput = (event) => list.search(event.target.value);
document.onkeydown = (event) => {
  if (!(event.ctrlKey || event.altKey || event.metaKey) && handleKey(event)) event.preventDefault();
};
window.onhashchange = followAddress;
followAddress();
