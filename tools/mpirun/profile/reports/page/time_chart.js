// A column for each rank, stacked from what its time went into.

class TimeChart {
  // They differ in lightness as well as in hue, for readers who see few colours.
  static callColours = ["#0063a3", "#ffc233", "#c4500a", "#4fbfa8"];

  constructor(job) {
    this.canvas = byId("time");
    const parts = [
      {name: "computing", colour: "#ccd3dc", of: (rank) => rank.computing},
      ...job.namedCalls.map((name, index) => (
        {name, colour: TimeChart.callColours[index], of: (rank) => rank.inCalls[index]})),
      {name: "other calls", colour: "#2d3340", of: (rank) => rank.inCalls.at(-1)},
      {name: "between polls", colour: "#c9a0e8", of: (rank) => rank.betweenPolls},
    ];
    const present = job.ranks.filter(Boolean);
    this.job = job;
    this.parts = parts.filter((part) => present.some((rank) => part.of(rank) > 0));
    this.longest = present.reduce((most, rank) => Math.max(most, this.runOf(rank)), 1e-9);
    this.late = new Set(job.findings.flatMap((finding) => finding.lateRanks));
    this.usual = present.map((rank) => rank.computing).sort((a, b) => a - b)[present.length >> 1];
    this.chosen = [...this.late][0] ?? 0;
    byId("time-legend").replaceChildren(...this.legend());
    this.listen();
  }

  runOf(rank) {
    return sum(this.parts.map((part) => part.of(rank)));
  }

  legend() {
    const items = this.parts.map((part) => {
      const swatch = element("span", "swatch");
      swatch.style.background = part.colour;
      return element("li", "", swatch, part.name);
    });
    return this.late.size > 0 ? [...items, element("li", "", "\u25bc others waited for it")] : items;
  }

  listen() {
    const size = this.job.ranks.length;
    const choose = (rank) => {
      this.chosen = clamp(rank, 0, size - 1);
      this.draw();
    };
    const leap = Math.ceil(size / 20);
    this.canvas.onpointermove = this.canvas.onpointerdown = (event) => {
      const column = Math.floor((event.offsetX - this.left) / this.pitch);
      choose(this.shown[clamp(column, 0, this.shown.length - 1)]);
    };
    onKeys(this.canvas, {
      ArrowLeft: () => choose(this.chosen - 1),
      ArrowRight: () => choose(this.chosen + 1),
      PageUp: () => choose(this.chosen - leap),
      PageDown: () => choose(this.chosen + leap),
      Home: () => choose(0),
      End: () => choose(size - 1),
    });
  }

  /** A mean would hide the one rank that matters, so a column shows the most unusual of its ranks. */
  mostUnusual(first, end) {
    const oddness = (number) => {
      const rank = this.job.ranks[number];
      const base = this.late.has(number) ? this.longest : 0;
      return rank ? base + Math.abs(rank.computing - this.usual) : this.longest;
    };
    let found = first;
    for (let number = first + 1; number < end; ++number) {
      found = oddness(number) > oddness(found) ? number : found;
    }
    return found;
  }

  draw() {
    const size = this.job.ranks.length;
    const [height, top, bottom] = [270, 18, 232];
    const pen = penFor(this.canvas, height);
    this.left = 58;
    const width = Math.max(this.canvas.clientWidth - this.left - 14, 10);
    const inColumn = Math.max(1, Math.ceil(size / (width / 3)));
    this.shown = Array.from({length: Math.ceil(size / inColumn)}, (_, column) =>
      this.mostUnusual(column * inColumn, Math.min(size, (column + 1) * inColumn)));
    this.pitch = Math.min(width / this.shown.length, 140);
    const middleOf = (rank) => this.left + (Math.floor(rank / inColumn) + 0.5) * this.pitch;
    const right = this.left + this.shown.length * this.pitch;
    const yOf = (seconds) => bottom - (seconds / this.longest) * (bottom - top);

    const step = roundStep(this.longest / 5);
    for (let seconds = 0; seconds <= this.longest; seconds += step) {
      fillBox(pen, rule, this.left - 4, yOf(seconds), right, yOf(seconds) + 1);
      const label = timeInWords(seconds).replace(/[\d.]+/, Number);
      write(pen, label, this.left - 8, yOf(seconds), "right");
    }
    const half = this.pitch >= 8 ? this.pitch * 0.4 : this.pitch / 2;
    for (const number of this.shown) {
      const [rank, x] = [this.job.ranks[number], middleOf(number)];
      let below = 0;
      for (const part of rank ? this.parts : []) {
        const [from, to] = [yOf(below + part.of(rank)), yOf(below)];
        const seam = to - from > 4 && below > 0 ? 1 : 0;
        fillBox(pen, part.colour, x - half, from, x + half, to - seam);
        below += part.of(rank);
      }
      if (this.late.has(number)) {
        write(pen, "\u25bc", x, top - 9, "center", ink);
      }
    }
    const labelStep = roundStep(Math.max(1, (44 * inColumn) / this.pitch));
    for (let rank = 0; rank < size; rank += labelStep) {
      write(pen, rank, middleOf(rank), bottom + 16, "center");
    }
    write(pen, "rank", (this.left + right) / 2, bottom + 31, "center");
    const mark = Math.max(half, 4);
    const chosen = middleOf(this.chosen);
    fillBox(pen, ink, chosen - mark, bottom + 3, chosen + mark, bottom + 7);

    byId("time-note").textContent =
      `${shareInWords(this.job.mpiShare)} of the time was spent in MPI. ` +
      (inColumn > 1 ? `A column shows the most unusual of ${inColumn} ranks. ` : "") +
      "Point at a rank, or use the arrow keys.";
    byId("time-reading").textContent = this.reading();
  }

  reading() {
    const rank = this.job.ranks[this.chosen];
    if (!rank) {
      return `Rank ${this.chosen} left no profile.`;
    }
    const parts = this.parts.filter((part) => part.of(rank) > 0).map((part) =>
      [part.name, timeInWords(part.of(rank)), `(${shareInWords(part.of(rank) / this.runOf(rank))})`]
        .join(" ").replaceAll(" ", "\u00a0"));
    return `Rank ${this.chosen} on ${rank.host}${rank.finalized ? "" : ", cut short"}: ` +
      parts.join(", ");
  }
}
