// The results, with each kernel tied to its findings.

const results = JSON.parse(byId("results").textContent);
const findings = results.findings.filter(Boolean);
const SEVERITIES = ["error", "warning", "note"];

const isOfRun = results.kernels.some((kernel) => kernel.shapes.length > 0);

// The grid, block and dynamic bytes of a launch as the source writes it, or null.
function chevronsOf(launch) {
  const parts = /<<<([^<>]*)>>>[^<>]*$/.exec(launch)?.[1].split(", ");
  return parts ? { grid: parts[0], block: parts[1], "dynamic-bytes": parts[2] ?? "0" } : null;
}

// One figure of a launch, as numbers. The launch is spelled as options, or as the source writes it.
function launchOption(launch, name) {
  const figure = chevronsOf(launch)?.[name] ?? new RegExp(`--${name}=([\\d,]+)`).exec(launch)?.[1];
  return figure?.match(/\d+/g).map(Number);
}

// Null where only the launch would tell.
function dynamicBytesOf(kernel) {
  if (!kernel.hasDynamic) return 0;
  return launchOption(kernel.launch, "dynamic-bytes")?.[0] ?? (kernel.dynamic_bytes_used || null);
}

const budgetsOf = (kernel) => (Object.hasOwn(results.budgets, kernel.arch) ? results.budgets[kernel.arch] : null);
const blocksFor = (budgets, bytes) => budgets.filter((budget) => bytes <= budget).length;
const bySeverity = (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

// A finding of no one kernel belongs to those that have its variable, or are its function.
function indexKernels() {
  const index = new Map();
  for (const kernel of results.kernels) {
    for (const name of new Set([kernel.name, kernel.demangled, ...(kernel.variables ?? []).map((each) => each.name)])) {
      const key = `${kernel.module} ${name}`;
      if (!index.has(key)) index.set(key, []);
      index.get(key).push(kernel);
    }
  }
  return (module, finding) =>
    index.get(`${module} ${finding.kernel || finding.symbol}`) ?? index.get(`${module} ${finding.function}`) ?? [];
}

function tieFindingsToKernels() {
  const kernelsOf = indexKernels();
  for (const kernel of results.kernels) kernel.sightings = [];
  for (const finding of findings) finding.kernels = [];
  for (const { finding: index, module, arch, offset } of results.sightings) {
    const finding = results.findings[index];
    for (const kernel of finding ? kernelsOf(module, finding) : []) {
      if (arch && arch !== kernel.arch) continue;
      kernel.sightings.push({ finding, offset });
      finding.kernels.push(kernel);
    }
  }
}

function addTotals(kernel) {
  kernel.sightings.sort((a, b) => bySeverity(a.finding, b.finding));
  kernel.counts = SEVERITIES.map(
    (severity) => kernel.sightings.filter(({ finding }) => finding.severity === severity).length,
  );
  if (!kernel.variables) return;
  kernel.hasOverlap = kernel.variables.some((variable) => variable.misplaced);
  kernel.hasDynamic = kernel.hasOverlap || kernel.dynamic_offset !== null;
  kernel.dynamicBytes = dynamicBytesOf(kernel);
  kernel.bytes = kernel.static_bytes + (kernel.dynamicBytes ?? 0);
  kernel.blocksPerSm = budgetsOf(kernel) && blocksFor(budgetsOf(kernel), kernel.bytes);
}

tieFindingsToKernels();
results.kernels.forEach(addTotals);

const launches = results.kernels.flatMap((kernel) => kernel.shapes.map((text) => ({ kernel, text })));
const unreachedLines = results.kernels.flatMap((kernel) => kernel.unreached.map((place) => ({ kernel, ...place })));
