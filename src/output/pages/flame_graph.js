const ROW = 18;
const NARROWEST = 0.5;
const KINDS = ["user", "inlined", "kernel", "unknown", "thread", "cut", "inferred tail call"];
const element = (id) => document.getElementById(id);
const canvas = element("graph");
const viewport = element("viewport");

// The tree, as columns in depth-first order. Node 0 is the root.
const count = data.count + 1;
const [label, parent, size, position] = [0, 0, 0, 0].map(() => new Int32Array(count));
const [self, total, selfBefore, totalBefore] = [0, 0, 0, 0].map(() => new Float64Array(count));

function decodeTree() {
  let at = 0;
  const next = () => {
    for (let value = 0, scale = 1; ; scale *= 32) {
      const digit = data.nodes.charCodeAt(at++) - 63;
      value += ((digit === -28 ? 29 : digit) & 31) * scale;
      if (digit < 32) return value;
    }
  };
  const path = [0];
  for (let node = 1; node < count; node++) {
    path.length -= next();
    parent[node] = path[path.length - 1];
    path.push(node);
    label[node] = next();
    position[node] = next();
    self[node] = next() * data.scale;
    selfBefore[node] = next() * data.scale;
  }
  label[0] = data.labels.push(["all", 4, 0, "#c9ced4"]) - 1;
  for (let node = count - 1; node >= 0; node--) {
    size[node] += 1;
    total[node] += self[node];
    totalBefore[node] += selfBefore[node];
    if (node === 0) break;
    size[parent[node]] += size[node];
    total[parent[node]] += total[node];
    totalBefore[parent[node]] += totalBefore[node];
  }
}

// Boxes are made only when they are wide enough to draw. In a comparison each is as wide as both runs together,
// so that code which only one of them has still shows.
// Elsewhere `before` is the part that lies in stitched stacks.
const widthOf = (box) => box.weight + (data.isComparison ? box.before : 0);

function calleesOf(box) {
  const boxes = [];
  for (let node = box.node + 1; node < box.node + size[box.node]; node += size[node]) {
    boxes.push({ node, label: label[node], weight: total[node], before: totalBefore[node] });
  }
  return boxes;
}

// A bottom-up box stands for many stacks: pairs of the node that each has reached, and the node where it began.
function callersOf(box) {
  const byLabel = new Map();
  const add = (node, leaf) => {
    let caller = byLabel.get(label[node]);
    if (!caller) byLabel.set(label[node], (caller = { node, label: label[node], weight: 0, before: 0, stacks: [], heaviest: 0 }));
    caller.weight += self[leaf];
    caller.before += selfBefore[leaf];
    caller.stacks.push(node, leaf);
    if (self[leaf] > caller.heaviest) [caller.heaviest, caller.node] = [self[leaf], node];
  };
  if (box.stacks) {
    for (let at = 0; at < box.stacks.length; at += 2) {
      if (parent[box.stacks[at]] > 0) add(parent[box.stacks[at]], box.stacks[at + 1]);
    }
  } else {
    for (let node = 1; node < count; node++) if (self[node] + selfBefore[node] > 0) add(node, node);
  }
  return [...byLabel.values()].sort((a, b) => widthOf(b) - widthOf(a) || a.label - b.label);
}

const view = { isBottomUp: false, focus: null, rows: [], matches: null };

function childrenOf(box) {
  if (!box.children) {
    box.children = view.isBottomUp ? callersOf(box) : calleesOf(box);
    for (const child of box.children) child.parent = box;
  }
  return box.children;
}

function layOut() {
  viewport.style.top = `${document.querySelector("nav").getBoundingClientRect().bottom + 8}px`;
  const width = viewport.clientWidth;
  const scale = width / (widthOf(view.focus) || 1);
  view.rows = [];
  for (let box = view.focus.parent; box; box = box.parent) view.rows.unshift([{ box, x: 0, width, isAbove: true }]);
  for (let row = [{ box: view.focus, x: 0, width }]; row.length > 0; ) {
    view.rows.push(row);
    const below = [];
    for (let { box, x } of row) {
      for (const child of childrenOf(box)) {
        const childWidth = widthOf(child) * scale;
        if (childWidth >= NARROWEST) below.push({ box: child, x, width: childWidth });
        x += childWidth;
      }
    }
    row = below;
  }
  element("extent").style.height = `${view.rows.length * ROW}px`;
  element("reset").disabled = !view.focus.parent;
  draw();
}

function blend(from, to, share) {
  const channel = (at) => (1 - share) * parseInt(from.slice(at, at + 2), 16) + share * parseInt(to.slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map(channel)})`;
}

function colorOf(box) {
  if (view.matches && view.matches[box.label]) return "#e879f9";
  if (!data.isComparison) return data.labels[box.label][3];
  const change = (box.weight - box.before) / Math.max(box.weight, box.before, 1);
  const [more, same, less] = data.legend.map(([, color]) => color);
  return blend(same, change > 0 ? more : less, Math.abs(change));
}

// Template arguments go first, then namespaces from the outermost, then the end.
function fitted(name, room) {
  for (let shorter; name.length > room && (shorter = name.replace(/(?<=\w)<[^<>]*>/g, "")) !== name; ) name = shorter;
  while (name.length > room && name.includes("::")) name = name.slice(name.indexOf("::") + 2);
  return name.length <= room ? name : `${name.slice(0, room - 1)}…`;
}

function draw() {
  const [width, height] = [viewport.clientWidth, Math.min(viewport.clientHeight, view.rows.length * ROW)];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px ui-monospace, monospace";
  pen.textBaseline = "middle";
  const letter = pen.measureText("m").width;
  const first = Math.floor(viewport.scrollTop / ROW);
  view.rows.slice(first, first + height / ROW + 2).forEach((row, index) => {
    const y = (first + index) * ROW - viewport.scrollTop;
    for (const { box, x, width: boxWidth, isAbove } of row) {
      pen.globalAlpha = isAbove ? 0.55 : 1;
      pen.fillStyle = colorOf(box);
      pen.fillRect(x, y, boxWidth > 2 ? boxWidth - 1 : boxWidth, ROW - 1);
      pen.fillStyle = "#1d222880";
      if (!data.isComparison) pen.fillRect(x, y + ROW - 3, (boxWidth * box.before) / box.weight, 2);
      const room = Math.floor((boxWidth - 7) / letter);
      if (room < 3) continue;
      pen.fillStyle = "#1d2228";
      pen.fillText(fitted(data.labels[box.label][0], room), x + 4, y + ROW / 2);
    }
  });
}

function amount(value) {
  if (data.unit !== "ns") return `${value.toLocaleString("en")} ${data.unit}`;
  return value >= 1e9 ? `${(value / 1e9).toFixed(2)} s` : `${(value / 1e6).toFixed(2)} ms`;
}

const share = (value, whole) => `${((100 * value) / (whole || 1)).toFixed(2)}%`;

function describe(box) {
  const [name, kind, detail] = data.labels[box.label];
  const lines = [name];
  if (data.isComparison) {
    const change = box.before === 0 ? "new" : (box.weight >= box.before ? "+" : "") + share(box.weight - box.before, box.before);
    lines.push(`${amount(box.before)} → ${amount(box.weight)} (${change})`);
  } else {
    lines.push(`${amount(box.weight)}, ${share(box.weight, total[0])}` + (view.isBottomUp ? "" : `; self ${amount(self[box.node])}`));
    if (box.before > 0) lines.push(`${share(box.before, box.weight)} of it is in stitched stacks (underlined)`);
  }
  const where = [kind > 0 && kind !== 4 && kind !== 5 ? KINDS[kind] : "", data.texts[detail]].filter(Boolean).join(": ");
  if (where) lines.push(where);
  if (position[box.node] > 0) {
    const at = 2 * (position[box.node] - 1);
    lines.push(`${data.texts[data.positions[at]]}:${data.positions[at + 1]}`);
  }
  return lines.join("\n");
}

function boxAt(event) {
  const row = view.rows[Math.floor((event.offsetY + viewport.scrollTop) / ROW)] || [];
  return row.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width)?.box;
}

function hover(event) {
  const [tip, box] = [element("tip"), boxAt(event)];
  tip.hidden = !box;
  if (!box) return;
  tip.textContent = describe(box);
  tip.style.left = "0";
  const above = event.clientY + 20 + tip.offsetHeight > innerHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${above ? event.clientY - tip.offsetHeight - 8 : event.clientY + 20}px`;
}

function search() {
  const text = element("search").value;
  let pattern = null;
  try {
    pattern = new RegExp(text, "i");
  } catch {
    // A name such as operator+( is no expression, and is still found as plain text.
  }
  view.matches = text ? data.labels.map(([name]) => name.includes(text) || Boolean(pattern?.test(name))) : null;
  let matched = 0;
  for (let node = 1; view.matches && node < count; node += view.matches[label[node]] ? size[node] : 1) {
    if (view.matches[label[node]]) matched += total[node];
  }
  element("matched").textContent = text ? `${share(matched, total[0])} matched` : "";
  draw();
}

function zoom(box) {
  view.focus = box;
  layOut();
}

function showRoot() {
  element("flip").textContent = view.isBottomUp ? "Top-down" : "Bottom-up";
  element("flip").setAttribute("aria-pressed", view.isBottomUp);
  zoom({ node: 0, label: label[0], weight: total[0], before: totalBefore[0] });
}

decodeTree();
for (const [name, color] of data.legend) {
  const swatch = document.createElement("i");
  swatch.style.background = color;
  element("legend").append(swatch, name);
}
canvas.onmousemove = hover;
canvas.onmouseleave = () => (element("tip").hidden = true);
canvas.onclick = (event) => zoom(boxAt(event) || view.focus);
viewport.onscroll = draw;
onresize = layOut;
element("search").oninput = search;
element("reset").onclick = showRoot;
element("flip").onclick = () => {
  view.isBottomUp = !view.isBottomUp;
  showRoot();
};
onkeydown = (event) => {
  if (event.key === "Escape") showRoot();
  if (event.key !== "/" || document.activeElement === element("search")) return;
  event.preventDefault();
  element("search").focus();
};
showRoot();
