// GraphView draws only what is in sight, so that a graph of any size scrolls smoothly.
class GraphView {
  static mostEdges = 1200;
  static smallest = 0.15;
  static readable = 0.72;

  constructor(viewport) {
    this.viewport = viewport;
    this.edgeLayer = svg("g");
    this.nodeLayer = svg("g");
    this.sheet = svg("svg", { viewBox: `0 0 ${graph.width} ${graph.height}` }, this.edgeLayer, this.nodeLayer);
    this.drawnNodes = new Map();
    this.drawnEdges = new Map();
    this.before = graph.nodes.map(() => []);
    this.after = graph.nodes.map(() => []);
    for (const edge of graph.edges) {
      this.before[edge.to].push(edge.from);
      this.after[edge.from].push(edge.to);
      const xs = edge.route.filter((_, i) => i % 2 === 0), ys = edge.route.filter((_, i) => i % 2 === 1);
      const x = Math.min(...xs), y = Math.min(...ys);
      edge.box = [x, y, Math.max(...xs) - x, Math.max(...ys) - y];
    }
    viewport.append(this.sheet);
    this.resize();
    this.listen();
  }

  resize() {
    this.pageWidth = innerWidth;
    this.scale = Math.min(1, Math.max(GraphView.readable, this.viewport.offsetWidth / (graph.width + 2)));
    const tallest = Math.max(260, innerHeight * 0.44);
    if (graph.height * GraphView.readable < tallest) this.scale = Math.min(this.scale, tallest / graph.height);
    const roomForButtons = graph.width * this.scale > this.viewport.offsetWidth ? 64 : 16;
    this.viewport.style.height = `${Math.max(130, Math.min(graph.height * this.scale + roomForButtons, tallest + 16))}px`;
    this.zoom(this.scale);
    this.viewport.scrollTo(0, 0);
    if (this.inSight(graph.nodes, 0).length === 0 && graph.nodes.length > 0) this.reveal(0);
  }

  listen() {
    const { viewport } = this;
    viewport.addEventListener("scroll", () => this.frame ??= requestAnimationFrame(() => this.draw()));
    // A phone changes its height whenever the address bar slides away.
    addEventListener("resize", () => innerWidth !== this.pageWidth && this.resize());
    viewport.addEventListener("wheel", event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(this.scale * Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 150), event.clientX, event.clientY);
    }, { passive: false });

    let dragged = 0;
    const drag = event => {
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      viewport.scrollBy(-event.movementX, -event.movementY);
    };
    viewport.addEventListener("mousedown", event => {
      dragged = 0;
      const onScrollbar = event.target === viewport && (event.offsetX >= viewport.clientWidth || event.offsetY >= viewport.clientHeight);
      if (event.button !== 0 || onScrollbar) return;
      event.preventDefault();
      addEventListener("mousemove", drag);
      addEventListener("mouseup", () => removeEventListener("mousemove", drag), { once: true });
    });
    viewport.addEventListener("click", event => event.detail > 0 && dragged > 5 && event.preventDefault());
  }

  // zoom keeps one point of the window, by default the middle of the view, over the same point of the graph.
  zoom(scale, x, y) {
    const view = this.viewport.getBoundingClientRect(), old = this.sheet.getBoundingClientRect();
    x ??= view.left + view.width / 2;
    y ??= view.top + view.height / 2;
    const across = (x - old.left) / (old.width || 1), down = (y - old.top) / (old.height || 1);
    this.scale = Math.max(GraphView.smallest, Math.min(2.5, scale));
    fill(this.sheet, { width: graph.width * this.scale, height: graph.height * this.scale }, []);
    const now = this.sheet.getBoundingClientRect();
    this.viewport.scrollBy(now.left + across * now.width - x, now.top + down * now.height - y);
    this.draw();
  }

  fit() {
    this.zoom(Math.min(1, (this.viewport.offsetWidth - 2) / graph.width, (this.viewport.offsetHeight - 2) / graph.height));
  }

  reveal(n) {
    const [x, y, width, height] = graph.nodes[n].box.map(value => value * this.scale);
    const view = this.viewport.getBoundingClientRect(), sheet = this.sheet.getBoundingClientRect();
    const left = sheet.left + x - view.left, top = sheet.top + y - view.top;
    if (left < 0 || left + width > view.width) this.viewport.scrollBy(left + (width - view.width) / 2, 0);
    if (top < 0 || top + height > view.height) this.viewport.scrollBy(0, top + (height - view.height) / 2);
    this.draw();
  }

  // choose lights up all that a node comes from and leads to.
  choose(n) {
    const reach = links => {
      const found = new Set([n]);
      for (const next of found) for (const other of links[next]) found.add(other);
      return found;
    };
    this.chosen = n;
    this.lineage = n === undefined ? undefined : [reach(this.before), reach(this.after)];
    if (n === undefined) this.draw();
    else this.reveal(n);
  }

  // mark picks out the nodes that a search found.
  mark(nodes) {
    this.matches = nodes && new Set(nodes);
    if (nodes?.length) this.reveal(nodes[0]);
    else this.draw();
  }

  nodeLook(n) {
    if (n === this.chosen) return this.matches?.has(n) ? "chosen match" : "chosen";
    if (this.matches) return this.matches.has(n) ? "match" : "dim";
    return this.lineage?.every(side => !side.has(n)) ? "dim" : "";
  }

  edgeLook({ from, to }) {
    if (this.matches) return "dim";
    if (!this.lineage) return "";
    return this.lineage.some(side => side.has(from) && side.has(to)) ? "lit" : "dim";
  }

  inSight(shapes, spare) {
    const view = this.viewport.getBoundingClientRect(), sheet = this.sheet.getBoundingClientRect();
    const left = (view.left - sheet.left - spare) / this.scale, right = (view.right - sheet.left + spare) / this.scale;
    const top = (view.top - sheet.top - spare) / this.scale, bottom = (view.bottom - sheet.top + spare) / this.scale;
    const found = [];
    shapes.forEach(({ box }, i) => {
      if (box[0] <= right && box[0] + box[2] >= left && box[1] <= bottom && box[1] + box[3] >= top) found.push(i);
    });
    return found;
  }

  draw() {
    this.frame = undefined;
    // A small graph is drawn whole, so that the keyboard and the browser's own search reach every node.
    const spare = graph.nodes.length <= 300 ? Infinity : 150;
    const nodes = this.inSight(graph.nodes, spare), shown = new Set(nodes);
    const edges = this.inSight(graph.edges, spare);
    if (edges.length > GraphView.mostEdges) {
      const endsShown = e => shown.has(graph.edges[e].from) + shown.has(graph.edges[e].to);
      edges.sort((a, b) => endsShown(b) - endsShown(a)).length = GraphView.mostEdges;
    }
    syncLayer(this.nodeLayer, this.drawnNodes, shown, drawNode, n => `node ${graph.nodes[n].state} ${this.nodeLook(n)}`);
    syncLayer(this.edgeLayer, this.drawnEdges, new Set(edges), drawEdge, e => `edge ${this.edgeLook(graph.edges[e])}`);
    // Edges share trunks, where a lit one must lie on top.
    fill(this.edgeLayer, {}, [...this.edgeLayer.querySelectorAll(".lit")]);
  }
}

function syncLayer(layer, drawn, wanted, draw, classOf) {
  for (const [i, shape] of drawn) {
    if (wanted.has(i)) continue;
    shape.remove();
    drawn.delete(i);
  }
  for (const i of wanted) {
    if (!drawn.has(i)) drawn.set(i, layer.appendChild(draw(i)));
    drawn.get(i).setAttribute("class", classOf(i));
  }
}

const ruler = document.createElement("canvas").getContext("2d");

// The boxes were sized for Arial, and the font that stands in for it may be wider.
function squeezed(text, font, room) {
  ruler.font = `${font} "Liberation Sans", Arial, Helvetica, sans-serif`;
  return ruler.measureText(text).width > room ? { textLength: room, lengthAdjust: "spacingAndGlyphs" } : {};
}

function drawNode(n) {
  const node = graph.nodes[n], [x, y, width, height] = node.box, isSource = node.state === "source";
  const labelFont = isSource ? "13px" : "bold 13px";
  return svg("a", { href: entryOfNode[n].address },
    svg("title", {}, node.name),
    node.folded && svg("rect", { x: x + 4, y: y + 4, width, height, rx: 8 }),
    svg("rect", { class: "face", x, y, width, height, rx: 8 }),
    node.label.map((line, i) => svg("text", { x: x + 12, y: y + 20 + 17 * i, ...squeezed(line, labelFont, width - (isSource ? 22 : 32)) }, line)),
    svg("text", { class: "caption", x: x + 12, y: y + 19 + 17 * node.label.length, ...squeezed(node.caption, "11px", width - 22) }, node.caption),
    !isSource && svg("circle", { cx: x + width - 12, cy: y + 15.5, r: 3.5 }));
}

function drawEdge(e) {
  const { route } = graph.edges[e], last = route.length - 2;
  const tipX = route[last], tipY = route[last + 1], base = tipX - 7 * Math.sign(tipX - route[last - 2]);
  let line = `M${route[0]} ${route[1]}`;
  for (let i = 2; i <= last; i += 2) {
    const x = i === last ? base : route[i], middle = (route[i - 2] + x) / 2;
    line += `C${middle} ${route[i - 1]} ${middle} ${route[i + 1]} ${x} ${route[i + 1]}`;
  }
  return svg("g", {}, svg("path", { class: "line", d: line }), svg("path", { class: "head", d: `M${tipX} ${tipY}L${base} ${tipY - 3.5}v7z` }));
}
