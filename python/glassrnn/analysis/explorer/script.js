// Users' text reaches the page only as text nodes and attribute values, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
const views = JSON.parse(byId("views").textContent);
const profiles = Object.assign({}, ...views.map((view) => view.profiles));
// These change shape or order within a word, so their text is also shown whole.
const JOINED_SCRIPTS = /[\p{M}\p{Script=Arabic}\p{Script=Hebrew}]/u;
const pairButtons = new Map();
let nodeElements = [];

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const label = (text, x, y, anchor = "middle", more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, ...more }, String(text));
const isolated = (text) => html("bdi", {}, text);
const arrow = (input, output) => [isolated(input), " → ", isolated(output)];
const count = (number) => number.toLocaleString("en");
const short = (number) => String(Number(number.toPrecision(3)));
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// A set of controls is one Tab stop; the arrow keys move within it.
function markCurrent(elements, current) {
  for (const element of elements) {
    element.setAttribute("aria-pressed", element === current);
    element.setAttribute("tabindex", element === current ? 0 : -1);
  }
}

function drawPairs() {
  const order = [...views].sort(
    (a, b) => a.search - b.search || a.input.localeCompare(b.input) || b.examples - a.examples,
  );
  const step = (view, event) => {
    const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const next = order.at((order.indexOf(view) + by) % order.length);
    showView(next);
    pairButtons.get(next).focus();
  };
  for (const view of order) {
    const attributes = {
      "aria-label": `${view.input} to ${view.output}`,
      title: `${count(view.examples)} examples`,
      onclick: () => showView(view),
      onkeydown: (event) => step(view, event),
    };
    pairButtons.set(view, html("button", attributes, isolated(view.output)));
  }
  for (const input of new Set(order.map((view) => view.input))) {
    const own = order.filter((view) => view.input === input);
    const name = html("span", {}, isolated(input === " " ? "space" : input), " →");
    byId("pairs").append(html("div", {}, name, ...own.map((view) => pairButtons.get(view))));
  }
}

function neighbour(nodes, index, key) {
  const [dx, dy] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  const from = nodes[index];
  const cost = ({ x, y }) => {
    const ahead = dy ? (y - from.y) * dy > 0 : y === from.y && (x - from.x) * dx > 0;
    return ahead ? 1000 * Math.abs(y - from.y) + Math.abs(x - from.x) : Infinity;
  };
  return nodes.reduce((best, node, at) => (cost(node) < cost(nodes[best]) ? at : best), index);
}

function drawNetwork(view) {
  const { nodes, edges, texts, key, height } = view.diagram;
  const { nodeWidth, nodeHeight } = settings;
  const picture = byId("network");
  const lines = edges.map(([source, target, , width, colour]) => {
    const [a, b] = [nodes[source], nodes[target]];
    const ends = { x1: a.x, y1: a.y - nodeHeight / 2, x2: b.x, y2: b.y + nodeHeight / 2 };
    return svg("line", { ...ends, stroke: colour, "stroke-width": width });
  });
  const point = (index) => {
    const touching = edges.map(([source, target]) => source === index || target === index);
    picture.classList.toggle("pointing", touching.includes(true));
    lines.forEach((line, at) => line.classList.toggle("touching", touching[at]));
  };
  const step = (index, event) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const next = neighbour(nodes, index, event.key);
    showNeuron(view, next);
    nodeElements[next].focus();
  };
  nodeElements = nodes.map((node, index) => {
    const attributes = {
      class: node.chosen ? "node chosen" : "node",
      role: "button",
      onclick: () => showNeuron(view, index),
      onkeydown: (event) => step(index, event),
      onmouseenter: () => point(index),
      onmouseleave: () => point(null),
    };
    const box = { x: node.x - nodeWidth / 2, y: node.y - nodeHeight / 2, rx: 5, fill: node.fill };
    const size = /^\D.?$/u.test(node.label) ? 17 : 12;
    return svg(
      "g",
      attributes,
      svg("title", {}, `${node.group} ${node.label}, distance ${view.neurons[index].scores[0]}`),
      svg("rect", { ...box, width: nodeWidth, height: nodeHeight }),
      label(node.label, node.x, node.y, "middle", { style: `fill:${node.ink};font-size:${size}px` }),
    );
  });
  picture.setAttribute("viewBox", `0 0 ${settings.width} ${height}`);
  picture.classList.remove("pointing");
  picture.replaceChildren(
    ...lines,
    ...nodeElements,
    ...texts.map((text) => label(...text)),
    ...key.map(([x, y, fill]) => svg("rect", { x: x - 6, y: y - 6, width: 12, height: 12, fill })),
  );
}

// Maps data to a plot's area, and draws its grid lines and ticks.
function plot(width, height, xTicks, yTicks, format) {
  const scale = (ticks, from, to) => (value) =>
    from + ((value - ticks[0]) / (ticks.at(-1) - ticks[0] || 1)) * (to - from);
  const [x, y] = [scale(xTicks, 42, width - 24), scale(yTicks, height - 24, 10)];
  const digits = Math.min(12, Math.max(0, 2 - Math.floor(Math.log10(xTicks.at(-1) - xTicks[0]))));
  const frame = [
    ...xTicks.map((tick) => label(Number(tick.toFixed(digits)), x(tick), height - 10)),
    ...yTicks.flatMap((tick) => [
      svg("line", { x1: 42, x2: width - 24, y1: y(tick), y2: y(tick), stroke: "#e3e7ee" }),
      label(format(tick), 36, y(tick), "end"),
    ]),
  ];
  return { x, y, frame };
}

function drawClamping(view) {
  byId("cause").hidden = !view.clamping.length;
  const lowest = Math.min(0.5, ...view.clamping.flatMap((curve) => [...curve.top, ...curve.random]));
  const yTicks = [0, 0.25, 0.5, 0.75, 1].filter((tick) => tick > lowest - 0.24);
  const panels = view.clamping.map((curve) => {
    const xTicks = [0, 1, 2, 3, 4].map((quarter) => Math.round((quarter * curve.clamped.at(-1)) / 4));
    const { x, y, frame } = plot(400, 160, xTicks, yTicks, short);
    const line = (accuracies, stroke) => {
      const points = accuracies.map((value, at) => `${x(curve.clamped[at])},${y(value)}`).join(" ");
      return svg("polyline", { points, stroke, fill: "none", "stroke-width": 2.2 });
    };
    const title = `neurons clamped: ${curve.layer}`;
    return svg(
      "svg",
      { viewBox: "0 0 400 178", role: "img", "aria-label": `Accuracy against ${title}` },
      ...frame,
      line(curve.random, "var(--others)"),
      line(curve.top, "var(--own)"),
      label(title, 209, 169),
    );
  });
  byId("clamping").replaceChildren(...panels);
}

function drawHistograms(view, { low, high, own, others }) {
  const shares = [others, own].map((counts) => counts.map((n) => n / sum(counts)));
  const top = Math.ceil(Math.max(...shares.flat()) * 10) / 10;
  const at = (share) => low + (high > low ? high - low : 1) * share;
  const percent = (share) => `${Math.round(share * 100)}%`;
  const { x, y, frame } = plot(500, 160, [0, 0.25, 0.5, 0.75, 1].map(at), [0, top / 2, top], percent);
  const areas = shares.map((heights, which) => {
    const steps = heights.map((h, bin) => `V${y(h)}H${x(at((bin + 1) / heights.length))}`);
    const fill = which ? "var(--own)" : "var(--others)";
    return svg("path", { d: `M${x(low)},${y(0)}${steps.join("")}V${y(0)}Z`, fill, opacity: 0.65 });
  });
  byId("histograms").setAttribute("viewBox", "0 0 500 160");
  byId("histograms").replaceChildren(...frame, ...areas);
  const names = view.search
    ? [["inside a match"], ["elsewhere"]]
    : [arrow(view.input, view.output), arrow(view.input, "other outputs")];
  byId("legend").replaceChildren(
    html("b", { class: "own" }, "■ ", ...names[0]),
    "\u2003",
    html("b", { class: "others" }, "■ ", ...names[1]),
  );
}

function drawProfile(node, profile) {
  const rows = profile.map(([input, output, distance, chance, score]) => {
    const view = views.find((v) => !v.search && v.input === input && v.output === output);
    const open = () => {
      showView(view, node);
      pairButtons.get(view).focus();
    };
    const name = view ? html("button", { onclick: open }) : html("span");
    name.append(...arrow(input, output));
    const bar = html("div", { class: "bar", style: `width:${100 * score}%` });
    const cells = [name, bar, ...[score, distance, chance].map((value) => value.toFixed(2))];
    return html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
  });
  byId("profile").replaceChildren(...rows);
}

function drawText(view, { values, peak }) {
  const levels = Int8Array.from(atob(values), (byte) => byte.charCodeAt(0));
  let next = 0;
  const lines = view.excerpts.map(([tokens, captions, focus]) => {
    const cells = tokens.map((token, at) => {
      const level = levels[next++] / 127;
      const colour = level > 0 ? settings.positive : settings.negative;
      const style = `background:color-mix(in srgb, ${colour} ${85 * Math.abs(level)}%, white)`;
      const cell = html("bdi", { style, class: at === focus ? "focus" : "" }, token);
      return html("span", { title: (level * peak).toPrecision(2) }, isolated(captions[at]), cell);
    });
    const inWords = tokens.some((token) => token.length > 1);
    const line = html("div", { class: inWords ? "excerpt words" : "excerpt" }, ...cells);
    const whole = captions.join("");
    const readsInPieces = inWords || !JOINED_SCRIPTS.test(whole);
    return readsInPieces ? line : html("div", {}, html("p", {}, isolated(whole)), line);
  });
  byId("text").replaceChildren(...lines);
  byId("scale").textContent =
    `Orange is positive, green negative; full colour is ±${short(peak)}. ` +
    "The boxes mark examples, then counter-examples.";
}

function showNeuron(view, index) {
  const [node, neuron] = [view.diagram.nodes[index], view.neurons[index]];
  markCurrent(nodeElements, nodeElements[index]);
  byId("neuron").replaceChildren(
    `${node.group} `,
    isolated(node.label),
    html("small", {}, `${neuron.high ? "higher" : "lower"} at these examples`),
  );
  byId("scores").replaceChildren(
    ...["distance", "chance", "score"].flatMap((name, at) => [
      name,
      html("b", {}, neuron.scores[at].toFixed(2)),
    ]),
  );
  drawHistograms(view, neuron.bars);
  drawProfile(node, profiles[`${node.group}:${node.neuron}`]);
  drawText(view, neuron);
}

// Stays on the neuron `kept` if this view shows it too.
function showView(view, kept) {
  markCurrent(pairButtons.values(), pairButtons.get(view));
  byId("pair").replaceChildren(
    ...arrow(view.input, view.output),
    html("small", {}, `${count(view.examples)} examples against ${count(view.others)}`),
  );
  byId("warnings").textContent = view.warnings.join(" ");
  drawNetwork(view);
  drawClamping(view);
  const { nodes } = view.diagram;
  const same = nodes.findIndex((node) => node.group === kept?.group && node.neuron === kept.neuron);
  showNeuron(view, same >= 0 ? same : Math.max(0, nodes.findIndex((n) => n.group !== "logits")));
}

drawPairs();
showView(views[0]);
