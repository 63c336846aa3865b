// Building blocks. Strings only ever become text nodes and attribute values, never markup.

/** el("p.note", {title}, "text", child). `style` is an object, `onclick` a listener, and false is left out. */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const part of parts.flat(2)) {
    if (part?.constructor === Object) setAll(node, part);
    else if (part || part === 0) node.append(part);
  }
  return node;
}

function setAll(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.entries(value).forEach((rule) => node.style.setProperty(...rule));
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
}

const NONE = "–";
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${100 * share}%`;
const points = (score) => (score == null ? NONE : `${Math.round(100 * score)}`);
const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}`.replace(/\.?$/, ".");
const tagLabel = (name) => name.replaceAll("_", " ");

function clock(time_s, decimals = 1) {
  const rounded = Number(time_s.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

function seconds(time_s) {
  if (time_s == null) return NONE;
  return time_s < 600 ? `${time_s.toFixed(1)} s` : `${(time_s / 60).toFixed(1)} min`;
}

const range = (span) => `${clock(span.start_s)} – ${clock(span.end_s)}`;

/** The style that puts a span on a track that is `whole_s` long. */
function placed(span, whole_s) {
  if (!whole_s) return { left: "0", width: "100%" };
  return { left: percent(span.start_s / whole_s), width: percent(lengthOf(span) / whole_s) };
}

const picture = (shown) => shown && el("img", { src: shown.url, alt: "", decoding: "async" });
const swatch = (colour) => el("i.swatch", { style: { "--colour": colour } });
const notice = (...text) => el("p.notice", { role: "note" }, text);

function heading(kind, title, facts) {
  const line = el("p.facts", facts.filter(Boolean).map((fact) => el("span", fact)));
  return el("header", el("p.kind", kind), el("h1", { tabindex: -1 }, el("bdi", title)), line);
}

function section(title, aside, ...content) {
  return el("section", el("div.titles", el("h2", title), aside && el("p", aside)), content);
}

function figure(label, value, note) {
  return el("div", el("dt", label), el("dd.value", value), el("dd.note", note));
}

function meter(score) {
  const bar = el("i", { style: { width: percent(score ?? 0) } });
  return el("span.meter", el("b", points(score)), score != null && el("span", bar));
}

function legend(palette) {
  const entries = palette.entries.map(([label, colour]) => el("li", swatch(colour), el("bdi", label)));
  return entries.length > 0 && el("ul.legend", { "aria-label": "Colours of scenes" }, entries);
}

function failureList(failures) {
  const rows = failures.map(({ video, reason }) => el("li", el("bdi", video), el("span", sentence(reason))));
  return rows.length > 0 && section("Not analysed", count(rows.length, "file"), el("ul.failures.card", rows));
}

function footer(ads) {
  return el(
    "footer",
    el("p", "A shot runs from one cut to the next. A scene is a run of shots that belong together."),
    el("p", "A scene has a tag when the model finds that more likely than not."),
    ads.some(isRated) &&
      el("p", "Interestingness, from 0 to 100, is a model’s estimate and not a measure of an audience. ",
        "Each shot, each scene and the whole ad are rated on their own."),
    el("p.made", "Made with adsray"),
  );
}
