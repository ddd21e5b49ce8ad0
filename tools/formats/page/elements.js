// Builds elements. The scripts of this folder are joined into one module, in html.c's order.
// Text enters the page only through this file, and never as markup.

const byId = (id) => document.getElementById(id);

// Control characters would hide, or reorder the text around them.
const visible = (text) =>
  String(text).replace(
    /[^\P{Cc}\t]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0).toString(16)}}`,
  );

// Children may be nested in arrays. Those that are false, null or undefined are left out.
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null) element.append(child instanceof Node ? child : visible(child));
  }
  return element;
}

function configure(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value != null) element.setAttribute(name, visible(value));
  }
  return element;
}

const html = (tag, attributes, ...children) => fill(configure(document.createElement(tag), attributes), children);

const svg = (tag, attributes, ...children) =>
  fill(configure(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);

const numberFormat = new Intl.NumberFormat("en");
const number = (value) => numberFormat.format(value);
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const hex = (offset) => `0x${offset.toString(16)}`;
const range = (count) => Array.from({ length: count }, (_, index) => index);

// Draws the first few items, and as many again at each press of a button. `wrap` fits the button
// to its parent.
function inBatches(items, size, draw, wrap = (button) => button) {
  const drawn = items.slice(0, size).map(draw);
  if (items.length <= size) return drawn;
  const showMore = () => {
    const batch = inBatches(items.slice(size), size, draw, wrap);
    more.replaceWith(...batch);
    configure(batch[0], { tabindex: -1 }).focus();
  };
  const more = wrap(html("button", { class: "more", onclick: showMore }, `${number(items.length - size)} more…`));
  return [...drawn, more];
}
