// Who sends to whom. The data comes in blocks of ranks, and a cell adds up as many blocks as it must.

class HeatMap {
  // It grows darker all the way, so it reads the same without its hues.
  static ramp = [[252, 229, 138], [140, 200, 130], [42, 150, 160], [40, 85, 150], [35, 20, 80]];

  static colourAt(level) {
    const place = level * (HeatMap.ramp.length - 1);
    const index = Math.min(Math.floor(place), HeatMap.ramp.length - 2);
    const [from, to] = HeatMap.ramp.slice(index);
    return `rgb(${from.map((part, at) => Math.round(part + (to[at] - part) * (place - index)))})`;
  }

  constructor(job) {
    this.job = job;
    this.canvas = byId("flows");
    this.isEmpty = job.flows.every((row) => row.length === 0);
    byId("flow-chart").hidden = this.isEmpty;
    byId("flow-ramp").style.background =
      `linear-gradient(to right, ${HeatMap.ramp.map((colour) => `rgb(${colour})`)})`;
    /** The first sender, the first receiver and the side of the square that is shown, in blocks. */
    this.whole = {from: 0, to: 0, side: job.flows.length};
    this.view = this.whole;
    this.listen();
  }

  listen() {
    const choose = (row, column) => {
      this.chosen = {row: clamp(row, 0, this.cells - 1), column: clamp(column, 0, this.cells - 1)};
      this.paint();
    };
    const move = (down, right) => () => choose(this.chosen.row + down, this.chosen.column + right);
    const point = (event) => choose(Math.floor((event.offsetY - this.top) / this.pitch),
                                    Math.floor((event.offsetX - this.left) / this.pitch));
    const zoomOut = () => this.show(this.whole);
    this.canvas.onpointermove = point;
    this.canvas.onclick = (event) => {
      point(event);
      this.zoomIn();
    };
    onKeys(this.canvas, {
      ArrowUp: move(-1, 0),
      ArrowDown: move(1, 0),
      ArrowLeft: move(0, -1),
      ArrowRight: move(0, 1),
      Enter: () => this.zoomIn(),
      Escape: zoomOut,
    });
    byId("flow-whole").onclick = zoomOut;
    byId("flow-measure").onchange = () => this.draw();
  }

  get canZoomIn() {
    return this.view.side > 32;
  }

  zoomIn() {
    if (this.canZoomIn) {
      const side = Math.max(32, Math.ceil(this.view.side / 8));
      const around = (first, cell) => clamp(
        Math.floor(first + (cell + 0.5) * this.inCell - side / 2), 0, this.whole.side - side);
      this.show({from: around(this.view.from, this.chosen.row),
                 to: around(this.view.to, this.chosen.column), side});
    }
  }

  show(view) {
    this.view = view;
    this.draw();
  }

  /** A last row and column with few ranks in them would look like a pattern in the traffic. */
  evenPart(least) {
    const lack = (part) => (Math.ceil(this.view.side / part) * part - this.view.side) / part;
    const parts = Array.from({length: Math.ceil(least / 2) + 1}, (_, more) => least + more);
    return parts.reduce((best, part) => (lack(part) < lack(best) ? part : best));
  }

  addUp() {
    const {from, to, side} = this.view;
    this.messages = new Float64Array(this.cells ** 2);
    this.bytes = new Float64Array(this.cells ** 2);
    for (let sender = 0; sender < side; ++sender) {
      const row = this.job.flows[from + sender];
      const firstCell = Math.floor(sender / this.inCell) * this.cells;
      for (let index = 0, receiver = -to; index < row.length; index += 3) {
        receiver += row[index];
        if (receiver >= 0 && receiver < side) {
          const cell = firstCell + Math.floor(receiver / this.inCell);
          this.messages[cell] += row[index + 1];
          this.bytes[cell] += row[index + 2];
        }
      }
    }
  }

  draw() {
    const elsewhere = this.job.messagesElsewhere === 0 ? "" :
      ` Not shown: ${counted(this.job.messagesElsewhere, "message")} to other jobs.`;
    if (this.isEmpty) {
      byId("flow-note").textContent =
        `These ranks sent each other no messages, apart from collective calls.${elsewhere}`;
      return;
    }
    [this.left, this.top] = [54, 38];
    const room = clamp(this.canvas.clientWidth - this.left - 14, 40, 520);
    this.inCell = this.evenPart(Math.ceil(this.view.side / (room / 4)));
    this.cells = Math.ceil(this.view.side / this.inCell);
    this.pitch = Math.min(room / this.cells, 84);
    this.addUp();
    this.colourCells();
    const ranksInCell = this.inCell * this.job.ranksInBlock;
    byId("flow-note").textContent =
      "The program's own messages, without collective calls. " +
      (ranksInCell > 1 ? `A cell adds up ${ranksInCell} senders and receivers. ` : "") +
      (this.canZoomIn ? "A click or Enter zooms in." : "") + elsewhere;
    byId("flow-whole").hidden = this.whole.side <= 32;
    byId("flow-whole").disabled = this.view === this.whole;
    this.paint();
  }

  /** The scale is logarithmic, and spans a factor of ten at least, so that like amounts look alike. */
  colourCells() {
    const measure = byId("flow-measure").value;
    const amounts = this[measure];
    const used = amounts.filter((_, cell) => this.messages[cell] > 0);
    const most = used.reduce((a, b) => Math.max(a, b), 1);
    const least = Math.max(1, used.reduce((a, b) => Math.min(a, b), Math.floor(most / 10)));
    this.inWords = measure === "bytes" ? sizeInWords : countInWords;
    this.amounts = amounts;
    this.levels = amounts.map((amount) =>
      amount >= most ? 1 : amount <= least ? 0 : Math.log(amount / least) / Math.log(most / least));
    this.colours = Array.from(this.levels, (level, cell) =>
      (this.messages[cell] > 0 ? HeatMap.colourAt(level) : null));
    byId("flow-least").textContent = this.inWords(least);
    byId("flow-most").textContent = this.inWords(most);
    const busiest = Math.max(0, amounts.indexOf(most));
    this.chosen = {row: Math.floor(busiest / this.cells), column: busiest % this.cells};
  }

  paint() {
    const {left, top, pitch, cells} = this;
    const side = cells * pitch;
    const pen = penFor(this.canvas, top + side + 8);
    const gap = pitch >= 10 ? 1 : 0;
    fillBox(pen, rule, left - 1, top - 1, left + side + 1 - gap, top + side + 1 - gap);
    if (gap === 0) {
      fillBox(pen, "white", left, top, left + side, top + side);
    }
    this.colours.forEach((colour, cell) => {
      const [x, y] = [left + (cell % cells) * pitch, top + Math.floor(cell / cells) * pitch];
      if (colour || gap > 0) {
        fillBox(pen, colour ?? "white", x, y, x + pitch - gap, y + pitch - gap);
      }
      if (colour && pitch >= 56) {
        write(pen, this.inWords(this.amounts[cell]), x + pitch / 2, y + pitch / 2, "center",
              this.levels[cell] > 0.55 ? "white" : "black");
      }
    });
    this.label(pen, side);
    for (const [colour, width] of [["white", 4], ["#d55e00", 2]]) {
      [pen.strokeStyle, pen.lineWidth] = [colour, width];
      pen.strokeRect(left + this.chosen.column * pitch - 1, top + this.chosen.row * pitch - 1,
                     pitch + 2 - gap, pitch + 2 - gap);
    }
    byId("flow-reading").textContent = this.reading();
  }

  label(pen, side) {
    const block = this.job.ranksInBlock;
    const pixelsPerRank = this.pitch / (this.inCell * block);
    const step = roundStep(Math.max(1, 36 / pixelsPerRank));
    const eachLabel = (firstBlock, put) => {
      const end = Math.min((firstBlock + this.view.side) * block, this.job.ranks.length);
      for (let rank = Math.ceil((firstBlock * block) / step) * step; rank < end; rank += step) {
        put(rank, (rank - firstBlock * block + 0.5) * pixelsPerRank);
      }
    };
    eachLabel(this.view.to, (rank, x) => write(pen, rank, this.left + x, this.top - 11, "center"));
    eachLabel(this.view.from, (rank, y) => write(pen, rank, this.left - 7, this.top + y, "right"));
    write(pen, "receiver", this.left + side / 2, 8, "center");
    pen.save();
    pen.rotate(-Math.PI / 2);
    write(pen, "sender", -(this.top + side / 2), 8, "center");
    pen.restore();
  }

  reading() {
    const ranksOf = (firstBlock, cell) => {
      const block = this.job.ranksInBlock;
      const first = (firstBlock + cell * this.inCell) * block;
      const end = Math.min(first + this.inCell * block, (firstBlock + this.view.side) * block,
                           this.job.ranks.length);
      return end - first > 1 ? `ranks ${first}-${end - 1}` : `rank ${first}`;
    };
    const {row, column} = this.chosen;
    const [messages, bytes] = [this.messages, this.bytes].map((all) => all[row * this.cells + column]);
    return `From ${ranksOf(this.view.from, row)} to ${ranksOf(this.view.to, column)}: ` +
      (messages === 0 ? "nothing" : `${counted(messages, "message")}, ${sizeInWords(bytes)}`);
  }
}
