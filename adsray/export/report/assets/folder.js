// The report on many ads: a table to sort and filter.

const ROWS_AT_ONCE = 250;
const TAGS_AT_ONCE = 18;
const byName = new Intl.Collator("en", { numeric: true }).compare;

const COLUMNS = [
  { title: "Ad", value: (row) => row.ad.video },
  { title: "Length", value: (row) => lengthOf(row.ad.ad_span) || null, show: seconds },
  { title: "Scenes", value: (row) => row.ad.scenes.filter(isInAd).length, show: String },
  { title: "First cut", value: (row) => row.ad.pacing.first_cut_s, show: seconds },
  { title: "Mean shot", value: (row) => row.ad.pacing.mean_shot_s, show: seconds },
  { title: "End card", value: (row) => row.ad.pacing.end_card_s, show: seconds },
  { title: "Interest", value: (row) => row.ad.interestingness, show: meter, highestFirst: true },
];

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted.length ? (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2 : null;
}

class Folder {
  #tags = new Set();
  #words = "";
  #order = { column: COLUMNS[0], sign: 1 };
  #oneClock = false;
  #most = ROWS_AT_ONCE;

  constructor(ads, failures, palette) {
    this.palette = palette;
    this.rows = ads.map((ad, index) => new Row(ad, index, palette));
    this.figures = el("dl.figures.wide.card");
    this.status = el("p", { role: "status" });
    this.body = el("tbody");
    this.more = el("button.plain.more", { onclick: () => this.#update(this.#most + ROWS_AT_ONCE) }, "Show more");
    this.headers = new Map(COLUMNS.map((column) => [column, this.#header(column)]));
    const [name, ...numbers] = this.headers.values();
    const head = el("thead", el("tr", name, el("th.strip", { scope: "col" }, "Timeline"), numbers));
    const facts = [
      `${seconds(total(ads.map((ad) => lengthOf(ad.ad_span))))} in all`,
      count(total(ads.map((ad) => ad.scenes.filter(isInAd).length)), "scene"),
      failures.length > 0 && `${count(failures.length, "file")} not analysed`,
    ];
    this.view = el(
      "article.folder",
      heading("Ad report", count(ads.length, "ad"), facts),
      this.figures,
      el("div.filters", this.#controls(), this.#tagFilter()),
      el("div.titles", this.status, legend(palette)),
      el("div.card.sheet", el("table", head, this.body), this.more),
    );
    this.#update();
  }

  #header(column) {
    const onclick = () => {
      const again = this.#order.column === column;
      this.#order = { column, sign: again ? -this.#order.sign : column.highestFirst ? -1 : 1 };
      this.#update();
    };
    return el("th", { scope: "col" }, el("button", { onclick }, column.title));
  }

  #controls() {
    const oninput = ({ target }) => {
      this.#words = target.value.trim().toLowerCase();
      this.#update();
    };
    const onchange = ({ target }) => {
      this.#oneClock = target.checked;
      this.#update(this.#most);
    };
    const hint = "Search names, captions and speech";
    return el(
      "div.controls",
      el("input", { type: "search", placeholder: hint, "aria-label": hint, oninput }),
      el("label", el("input", { type: "checkbox", onchange }), "Timelines to the same scale"),
    );
  }

  #tagFilter() {
    const chips = tally(this.rows, (row) => row.tags, () => 1).map(([name, ads]) => {
      const onclick = ({ currentTarget }) => {
        if (!this.#tags.delete(name)) this.#tags.add(name);
        currentTarget.setAttribute("aria-pressed", this.#tags.has(name));
        this.#update();
      };
      return el("button", { "aria-pressed": "false", onclick }, el("bdi", tagLabel(name)), el("small", ads));
    });
    const rest = chips.splice(TAGS_AT_ONCE);
    const onclick = ({ target }) => {
      target.replaceWith(...rest);
      rest[0].focus();
    };
    const more = rest.length > 0 && el("button.unsure", { onclick }, `${rest.length} more`);
    return chips.length > 0 && el("div.chips", { role: "group", "aria-label": "Filter by tag" }, chips, more);
  }

  #update(most = ROWS_AT_ONCE) {
    this.#most = most;
    const found = this.rows.filter((row) => row.matches(this.#tags, this.#words)).sort(this.#compare);
    const longest_s = found.reduce((most_s, row) => Math.max(most_s, row.ad.duration_s), 0);
    const shown = found.slice(0, most).map((row) => row.draw(this.#tags, this.#oneClock && longest_s));
    const nothing = el("tr", el("td.empty", { colspan: COLUMNS.length + 1 }, "No ad matches."));
    this.body.replaceChildren(...(shown.length ? shown : [nothing]));
    this.more.hidden = found.length <= most;
    this.status.textContent = this.#describe(found.length);
    this.figures.replaceChildren(...medians(found));
    const { column, sign } = this.#order;
    for (const [each, header] of this.headers) {
      header.setAttribute("aria-sort", each !== column ? "none" : sign > 0 ? "ascending" : "descending");
    }
  }

  #describe(found) {
    const all = count(this.rows.length, "ad");
    const wishes = [...[...this.#tags].map(tagLabel), this.#words && `“${this.#words}”`].filter(Boolean);
    return wishes.length ? `${found} of ${all}, with ${wishes.join(" and ")}` : `All ${all}`;
  }

  /** Ads without a value go last, whichever way the rest are sorted. */
  #compare = (first, second) => {
    const { column, sign } = this.#order;
    const [a, b] = [first, second].map(column.value);
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? byName(a, b) : a - b);
  };
}

function medians(rows) {
  const middle = (value, show) => {
    const known = rows.map(value).filter((each) => each != null);
    return [show(median(known)), `median of ${count(known.length, "ad")}`];
  };
  const withCard = rows.filter((row) => row.ad.pacing.end_card_s !== null).length;
  return [
    figure("Interestingness", ...middle((row) => row.ad.interestingness, points)),
    figure("First cut", ...middle((row) => row.ad.pacing.first_cut_s, seconds)),
    figure("Mean shot length", ...middle((row) => row.ad.pacing.mean_shot_s, seconds)),
    figure("With an end card", rows.length ? `${points(withCard / rows.length)}%` : NONE, count(withCard, "ad")),
  ];
}

class Row {
  #node = null;

  constructor(ad, index, palette) {
    Object.assign(this, { ad, index, palette });
    this.tags = new Set(Object.keys(ad.seconds_by_tag));
    this.text = [ad.video, ...[...ad.captions, ...(ad.speech ?? [])].map((each) => each.text)].join("\n").toLowerCase();
  }

  matches(tags, words) {
    return [...tags].every((name) => this.tags.has(name)) && this.text.includes(words);
  }

  /** Scenes that have none of the chosen tags fade. */
  draw(tags, longest_s) {
    this.#node ??= this.#build();
    this.strip.style.width = percent(longest_s ? this.ad.duration_s / longest_s : 1);
    this.ad.scenes.forEach((scene, index) => {
      const faded = tags.size > 0 && ![...tags].some((name) => hasTag(scene, name));
      this.strip.children[index].classList.toggle("faded", faded);
    });
    return this.#node;
  }

  #build() {
    const { ad } = this;
    const address = `#ad-${this.index + 1}`;
    const films = ad.scenes.map((scene) => {
      const film = filmOf(ad, scene);
      setAll(film, { title: sceneSummary(scene), style: { "--colour": this.palette.colourOf(scene) } });
      return film;
    });
    this.strip = el("a", { href: address, tabindex: -1, "aria-hidden": "true" }, films);
    this.link = el("a", { href: address }, el("bdi", ad.video));
    const notes = [isStill(ad) && " · still", ad.missing && " · no footage", ad.unread_text.length > 0 && " · unread text"];
    const size = el("small", `${ad.width} × ${ad.height}`, notes);
    const numbers = COLUMNS.slice(1).map(({ title, value, show }) =>
      el("td", { "data-title": title }, show(value(this))),
    );
    return el("tr", el("th", { scope: "row" }, this.link, size), el("td.strip", this.strip), numbers);
  }
}
