// A sortable, searchable list. Only the rows in sight are elements, so its length does not matter.
//
// It shows a view: {items, columns, textOf, sortColumn, isDescending, query, selected}. A column is
// {title, width, isNumeric, keyOf, draw}, and its key is a number, a text or null.

const ROW_HEIGHT = 40;
const SPARE_ROWS = 8;
const collator = new Intl.Collator("en", { numeric: true });

function sorted(view) {
  const { keyOf, isNumeric } = view.columns[view.sortColumn];
  const compare = isNumeric ? (a, b) => (a ?? -1) - (b ?? -1) : collator.compare;
  const sign = view.isDescending ? -1 : 1;
  return view.items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => sign * compare(a.key, b.key))
    .map(({ item }) => item);
}

function matching(view, items) {
  const words = view.query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return items;
  return items.filter((item) => {
    item.searchText ??= view.textOf(item).join("\n").toLowerCase();
    return words.every((word) => item.searchText.includes(word));
  });
}

class List {
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.element = byId("list");
    this.element.onscroll = () => this.drawRows();
    new ResizeObserver(() => this.drawRows()).observe(this.element);
  }

  show(view) {
    this.view = view;
    this.element.style.setProperty("--columns", view.columns.map((column) => column.width).join(" "));
    this.element.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    fill(
      byId("columns"),
      view.columns.map((column, index) =>
        html(
          "div",
          { role: "columnheader", class: column.isNumeric ? "numeric" : null },
          html("button", { onclick: () => this.sortBy(index) }, column.title),
        ),
      ),
    );
    this.sort();
  }

  // Numbers start with the largest.
  sortBy(index) {
    const { view } = this;
    view.isDescending = index === view.sortColumn ? !view.isDescending : view.columns[index].isNumeric;
    view.sortColumn = index;
    view.selected = undefined;
    this.sort();
  }

  sort() {
    const order = this.view.isDescending ? "descending" : "ascending";
    [...byId("columns").children].forEach((header, index) => {
      header.ariaSort = index === this.view.sortColumn ? order : null;
    });
    this.sorted = sorted(this.view);
    this.search(this.view.query);
  }

  search(query) {
    this.view.query = query;
    this.shown = matching(this.view, this.sorted);
    this.element.ariaRowCount = this.shown.length + 1;
    byId("rows").style.height = `${this.shown.length * ROW_HEIGHT}px`;
    fill(byId("matches"), query && `${number(this.shown.length)} of ${number(this.sorted.length)}`);
    this.select(this.shown.indexOf(this.view.selected));
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(this.element.clientHeight / ROW_HEIGHT) - 1);
  }

  select(position) {
    this.position = Math.max(0, Math.min(position, this.shown.length - 1));
    this.view.selected = this.shown[this.position];
    const top = this.position * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - this.rowsInSight * ROW_HEIGHT;
    this.element.scrollTop = Math.max(least, Math.min(this.element.scrollTop, top));
    this.drawRows();
    this.onSelect(this.view);
  }

  // Returns whether the key is one that moves.
  move(key) {
    const page = this.rowsInSight;
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[key];
    if (step) this.select(this.position + step);
    return Boolean(step);
  }

  drawRow(position) {
    const item = this.shown[position];
    const cells = this.view.columns.map((column) =>
      html(
        "div",
        { role: "gridcell", class: column.isNumeric ? "numeric" : null },
        (column.draw ?? column.keyOf)(item),
      ),
    );
    const attributes = {
      role: "row",
      id: `row-${position}`,
      style: `top: ${position * ROW_HEIGHT}px`,
      "aria-rowindex": position + 2,
      "aria-selected": position === this.position,
      onclick: () => this.select(position),
    };
    return html("div", attributes, cells);
  }

  drawRows() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.min(this.rowsInSight + 2 * SPARE_ROWS, this.shown.length - first);
    fill(
      byId("rows"),
      range(count).map((index) => this.drawRow(first + index)),
    );
    this.element.setAttribute("aria-activedescendant", byId(`row-${this.position}`)?.id ?? "");
  }
}
