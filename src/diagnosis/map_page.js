// Draws the mappings of one address space over time.

/** @typedef {{ start: string, end: string, first: number, last: number, path: string, prot: string, pgoff: string, origin: number }} Piece */
/** @typedef {{ name: string, events: { number: number, event: string, time: string }[], pieces: Piece[] }} Space */

const [ROW, LEFT, TOP] = [18, 140, 24];
const picture = /** @type {Element} */ (document.getElementById("picture"));
const chooser = /** @type {HTMLSelectElement} */ (document.getElementById("space"));

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS(picture.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, `${value}`);
  node.textContent = text;
  return parent.appendChild(node);
}

/** @param {string} path */
function colorOf(path) {
  let hue = 0;
  for (const letter of path) hue = (hue * 31 + letter.charCodeAt(0)) % 359;
  return `hsl(${hue} 65% 80%)`;
}

/** @param {Space} space */
function show({ events, pieces }) {
  const edges = [...new Set(pieces.flatMap(({ start, end }) => [start, end]))];
  edges.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const rows = new Map(edges.map((edge, row) => [edge, TOP + row * ROW]));
  const width = document.body.clientWidth - 32;
  // The state at the end gets room for its names.
  const column = (width - LEFT - 200) / events.length;
  const xOf = (/** @type {number} */ index) => (index === events.length ? width : LEFT + index * column);
  const eventText = (/** @type {number} */ index) =>
    `#${events[index].number} ${events[index].event} at ${events[index].time}`;

  picture.replaceChildren();
  picture.setAttribute("width", `${width}`);
  picture.setAttribute("height", `${TOP + edges.length * ROW}`);
  for (const [edge, y] of rows) add(picture, "text", { x: 0, y: y + 4 }, edge);
  for (let index = 0; index < events.length; index += Math.ceil(44 / column)) {
    add(picture, "text", { x: xOf(index), y: 12 }, `#${events[index].number}`);
  }
  for (const piece of pieces) {
    const [x, y] = [xOf(piece.first), rows.get(piece.start) ?? 0];
    const box = { x, y, width: Math.max(0.5, xOf(piece.last) - x - 1), height: (rows.get(piece.end) ?? 0) - y - 1 };
    const bar = add(picture, "rect", {
      ...box,
      fill: colorOf(piece.path),
      stroke: piece.prot[2] === "x" ? "#444" : "none",
    });
    const ending = piece.last < events.length ? `until ${eventText(piece.last)}` : "to the end";
    const details = `${piece.start}-${piece.end} ${piece.prot} @${piece.pgoff}, mapped by #${piece.origin}`;
    add(bar, "title", {}, `${piece.path}\n${details}\nfrom ${eventText(piece.first)}\n${ending}`);
    const name = `${piece.path.split("/").pop()} ${piece.prot} @${piece.pgoff}`.slice(
      0,
      Math.max(0, box.width / 6.7 - 1),
    );
    if (name.length > 2) add(picture, "text", { x: box.x + 3, y: box.y + 12, class: "inside" }, name);
  }
}

/** The URL holds the choice, so that Back restores both it and its picture. @param {{ spaces: Space[] }} data */
export function start({ spaces }) {
  for (const { name } of spaces) chooser.add(new Option(name));
  const follow = () => {
    chooser.selectedIndex = Math.min(Number(location.hash.slice(1)) || 0, spaces.length - 1);
    show(spaces[chooser.selectedIndex]);
  };
  chooser.onchange = () => (location.hash = `${chooser.selectedIndex}`);
  onhashchange = onresize = onpageshow = follow;
  follow();
}
