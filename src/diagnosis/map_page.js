const [ROW, LEFT, TOP] = [18, 140, 24];
const picture = document.getElementById("picture");
const chooser = document.getElementById("space");

function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS(picture.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function colorOf(path) {
  let hue = 0;
  for (const letter of path) hue = (hue * 31 + letter.codePointAt(0)) % 359;
  return `hsl(${hue} 65% 80%)`;
}

function show({ events, pieces }) {
  const edges = [...new Set(pieces.flatMap(({ start, end }) => [start, end]))];
  edges.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const rows = new Map(edges.map((edge, row) => [edge, TOP + row * ROW]));
  const width = document.body.clientWidth - 32;
  // The state at the end gets room for its names.
  const column = (width - LEFT - 200) / events.length;
  const xOf = (index) => (index === events.length ? width : LEFT + index * column);
  const eventText = (index) => `#${events[index].number} ${events[index].event} at ${events[index].time}`;

  picture.replaceChildren();
  picture.setAttribute("width", width);
  picture.setAttribute("height", TOP + edges.length * ROW);
  for (const [edge, y] of rows) add(picture, "text", { x: 0, y: y + 4 }, edge);
  for (let index = 0; index < events.length; index += Math.ceil(44 / column)) {
    add(picture, "text", { x: xOf(index), y: 12 }, `#${events[index].number}`);
  }
  for (const piece of pieces) {
    const box = { x: xOf(piece.first), y: rows.get(piece.start) };
    box.width = Math.max(0.5, xOf(piece.last) - box.x - 1);
    box.height = rows.get(piece.end) - box.y - 1;
    const bar = add(picture, "rect", { ...box, fill: colorOf(piece.path), stroke: piece.prot[2] === "x" ? "#444" : "none" });
    const ending = piece.last < events.length ? `until ${eventText(piece.last)}` : "to the end";
    const details = `${piece.start}-${piece.end} ${piece.prot} @${piece.pgoff}, mapped by #${piece.origin}`;
    add(bar, "title", {}, `${piece.path}\n${details}\nfrom ${eventText(piece.first)}\n${ending}`);
    const name = `${piece.path.split("/").pop()} ${piece.prot} @${piece.pgoff}`.slice(0, Math.max(0, box.width / 6.7 - 1));
    if (name.length > 2) add(picture, "text", { x: box.x + 3, y: box.y + 12, class: "inside" }, name);
  }
}

for (const { name } of data.spaces) chooser.add(new Option(name));
chooser.onchange = onresize = () => show(data.spaces[chooser.selectedIndex]);
chooser.onchange();
