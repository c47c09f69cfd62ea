// Elements, numbers and plots. Strings become text nodes, never markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity));
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const canvas = (width, height, ...children) => svg("svg", {viewBox: `0 0 ${width} ${height}`}, children);
const label = (x, y, text, anchor = "start", style = "") =>
  svg("text", {x, y: y + 4, "text-anchor": anchor, class: style}, text);
const dot = (cx, cy, r, style, tip, more = {}) =>
  svg("circle", {cx, cy, r, class: style, ...more}, svg("title", {}, tip));
const rule = (x1, y1, x2, y2) => svg("line", {x1, y1, x2, y2, class: "rule"});
const note = text => html("p", {}, text);

const ESTIMATED = {measured: false};
const styleOf = source => source.measured ? "measured" : "estimated";
const marked = (source, text) => (source.measured ? "" : "≈") + text;
const digits = value => value >= 99.95 ? value.toFixed(0) : value.toPrecision(3);
const timeText = (source, ms, unitFor = ms) =>
  marked(source, unitFor < 0.1 ? `${digits(ms * 1e3)} µs` : `${digits(ms)} ms`);
const percent = ratio => `${ratio < 1 ? "−" : "+"}${Math.abs(100 * ratio - 100).toFixed(1)}%`;
const scheduleOf = plan => plan.passes.map(pass => pass.text).join(" /\n");
const tipOf = (study, plan) => `${timeText(study, plan.ms)}${plan.noisy ? ", noisy" : ""}\n${scheduleOf(plan)}`;

const sum = values => values.reduce((a, b) => a + b, 0);
const least = values => values.reduce((a, b) => Math.min(a, b));
const most = values => values.reduce((a, b) => Math.max(a, b));
const sorted = (items, key) => [...items].sort((a, b) => key(a) - key(b));
const median = values => {
  const inOrder = sorted(values, value => value);
  return (inOrder[(values.length - 1) >> 1] + inOrder[values.length >> 1]) / 2;
};
function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

// Scales reach from a round tick below the values to one above them.
function linearScale(title, values, text = String) {
  const span = most(values) - least(values) || 1;
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(span / 8)));
  const first = Math.floor(least(values) / step);
  const length = Math.max(2, Math.ceil(most(values) / step) - first + 1);
  return {title, text, warp: value => value, ticks: Array.from({length}, (_, i) => (first + i) * step)};
}
function logScale(title, values, text = value => value < 1 ? `1/${1 / value}` : String(value)) {
  const exponents = linearScale(title, values.map(Math.log2)).ticks;
  return {title, text, warp: Math.log2, ticks: exponents.map(exponent => 2 ** exponent)};
}

// `marks` gets the functions that place values.
function plot(across, up, height, marks, rightMargin = 16) {
  const [left, right, top, bottom] = [44, 600 - rightMargin, 26, height - 38];
  const placer = ({warp, ticks}, from, to) => value =>
    from + (to - from) * (warp(value) - warp(ticks[0])) / (warp(ticks.at(-1)) - warp(ticks[0]));
  const [x, y] = [placer(across, left, right), placer(up, bottom, top)];
  return canvas(600, height,
    across.ticks.map(t => [rule(x(t), top, x(t), bottom), label(x(t), bottom + 12, across.text(t), "middle", "faint")]),
    up.ticks.map(t => [rule(left, y(t), right, y(t)), label(left - 6, y(t), up.text(t), "end", "faint")]),
    label((left + right) / 2, height - 9, across.title, "middle"), label(0, 8, up.title), marks(x, y));
}
