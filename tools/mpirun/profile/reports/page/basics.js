// What all parts of the page share: words for amounts, and the making of elements and charts.

const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (number, least, most) => Math.max(least, Math.min(most, number));

const threeDigits = (number) => number.toFixed(number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2);
const countInWords = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${countInWords(count)} ${noun}${count === 1 ? "" : "s"}`;
const shareInWords = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

function timeInWords(seconds) {
  const [unit, name] = [[1, "s"], [1e-3, "ms"], [1e-6, "\u00b5s"]].find(
    ([least]) => seconds >= least * 0.9995) ?? [1e-9, "ns"];
  return seconds === 0 ? "0" : `${threeDigits(seconds / unit)} ${name}`;
}

function sizeInWords(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = bytes < 1 ? 0 : Math.floor(Math.log2(bytes) / 10);
  const amount = bytes / 1024 ** power;
  return `${Number.isInteger(amount) ? amount : threeDigits(amount)} ${units[power]}`;
}

/** A string among the children becomes text, never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function shareBar(share) {
  const bar = element("span", "");
  bar.style.setProperty("--share", `${share * 100}%`);
  return element("span", "bar", element("span", "", shareInWords(share)), bar);
}

const ink = "#1b2129";
const faint = "#566070";
const rule = "#d9dee5";

/** Clears a canvas, and returns a pen that draws sharply in CSS pixels. */
function penFor(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

/** Its edges lie on the screen's pixels, so that neighbours neither blur nor leave a seam. */
function fillBox(pen, colour, left, top, right, bottom) {
  const [x0, y0, x1, y1] = [left, top, right, bottom].map(
    (edge) => Math.round(edge * devicePixelRatio) / devicePixelRatio);
  pen.fillStyle = colour;
  pen.fillRect(x0, y0, x1 - x0, y1 - y0);
}

function write(pen, text, x, y, alignment, colour = faint) {
  pen.fillStyle = colour;
  pen.textAlign = alignment;
  pen.fillText(text, x, y);
}

/** The least of 1, 2, 5, 10, 20 ... times a power of ten that is no less. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

/** Runs the action of a key that has one. */
function onKeys(target, actions) {
  target.onkeydown = (event) => {
    if (event.key in actions && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      actions[event.key]();
    }
  };
}
