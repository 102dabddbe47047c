// The findings, and the tables of sizes, transports and calls.

function showFindings(job) {
  byId("findings").replaceChildren(...job.findings.map((finding) =>
    element("li", finding.kind, element("strong", "", finding.text), finding.detail)));
}

function fillTable(id, rows) {
  const none = element("tr", "", element("td", "note", "none"));
  byId(id).tBodies[0].replaceChildren(...(rows.length > 0 ? rows : [none]));
}

/** Entry n counts the messages whose size has n bits. */
function showSizes(job) {
  const all = sum(job.sizes);
  const name = (bits) => (bits < 2 ? sizeInWords(bits) :
    `${sizeInWords(2 ** (bits - 1))} to < ${sizeInWords(2 ** bits)}`);
  fillTable("sizes", job.sizes.flatMap((count, bits) => (count === 0 ? [] :
    element("tr", "", element("td", "", name(bits)), element("td", "number", countInWords(count)),
            element("td", "", shareBar(count / all))))));
}

function showTransports(job) {
  fillTable("transports", job.transports.map((use) =>
    element("tr", "", element("td", "", use.name), element("td", "number", countInWords(use.frames)),
            element("td", "number", sizeInWords(use.bytes)))));
}

class CallTable {
  static firstRows = 50;

  /** A column is sorted by its `value`, and shows that through `show`. */
  static columns = [
    {name: "call", kind: "call", value: (row) => row.call},
    {name: "site", kind: "site", value: (row) => row.site, show: CallTable.siteOf},
    {name: "share", kind: "share", value: (row) => row.share, show: shareBar},
    {name: "time", value: (row) => row.seconds, show: timeInWords},
    {name: "count", value: (row) => row.count, show: countInWords},
    {name: "a call", value: (row) => row.seconds / Math.max(row.count, 1), show: timeInWords},
    {name: "bytes", value: (row) => row.bytes, show: (bytes) => (bytes ? sizeInWords(bytes) : "")},
    {name: "ranks", value: (row) => row.ranks, show: countInWords},
    {name: "most on one rank", value: (row) => row.mostSeconds,
     show: (seconds, row) => `${timeInWords(seconds)}, rank ${row.slowestRank}`},
  ];

  static siteOf(site, row) {
    const text = element("span", "", site, " ", element("span", "note", row.function));
    text.title = row.path;
    return text;
  }

  constructor(job) {
    this.rows = [...job.origins];
    this.limit = CallTable.firstRows;
    this.headings = CallTable.columns.map((column) => {
      const button = element("button", "", column.name);
      button.onclick = () => this.sortBy(column);
      return element("th", column.kind ?? "number", button);
    });
    byId("calls").tHead.rows[0].replaceChildren(...this.headings);
    byId("call-filter").oninput = () => this.draw();
    byId("all-calls").onclick = () => {
      this.limit = Infinity;
      this.draw();
    };
    this.sortBy(CallTable.columns.find((column) => column.kind === "share"));
  }

  /** Texts start from A and numbers from the greatest. Asking again turns the order round. */
  sortBy(column) {
    const isText = column.kind === "call" || column.kind === "site";
    this.ascending = column === this.column ? !this.ascending : isText;
    this.column = column;
    const compare = isText ? new Intl.Collator("en", {numeric: true}).compare : (a, b) => a - b;
    this.rows.sort((a, b) => compare(column.value(a), column.value(b)) * (this.ascending ? 1 : -1));
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[CallTable.columns.indexOf(column)].setAttribute(
      "aria-sort", this.ascending ? "ascending" : "descending");
    this.draw();
  }

  draw() {
    const wanted = byId("call-filter").value.trim().toLowerCase();
    const rows = this.rows.filter(
      (row) => `${row.call} ${row.site} ${row.function}`.toLowerCase().includes(wanted));
    fillTable("calls", rows.slice(0, this.limit).map((row) =>
      element("tr", "", ...CallTable.columns.map(({kind = "number", value, show = String}) =>
        element("td", kind, show(value(row), row))))));
    byId("all-calls").hidden = rows.length <= this.limit;
    byId("all-calls").textContent = `Show all ${countInWords(rows.length)} rows`;
  }
}
