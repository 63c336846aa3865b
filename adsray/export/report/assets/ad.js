// The report on one ad.

const MOST_SCENE_CAPTIONS = 4;
const UNREAD = "Text that could not be read";

function adView(ad, palette = paletteOf([ad])) {
  const player = new Player(ad);
  const top = el("div.top", player.stage, el("div.summary", figures(ad), nowShowing(ad, palette, player)));
  const shape = { style: { "--aspect": ad.width / ad.height } };
  if (isStill(ad)) return el("article.ad.still", shape, adHeading(ad), top);
  return el(
    "article.ad",
    shape,
    adHeading(ad),
    top,
    timeline(ad, palette, player),
    sceneList(ad, palette, player),
    el("div.pair", screenTime(ad), captionList(ad, player)),
    speechList(ad, player),
    keyFrames(ad, player),
  );
}

function adHeading(ad) {
  const size = `${ad.width} × ${ad.height}`;
  if (isStill(ad)) return heading("Ad report", ad.video, ["Still picture", size]);
  const runs = !ad.scenes.every(isInAd) && `the ad runs ${range(ad.ad_span)}`;
  const parts = [count(ad.scenes.filter(isInAd).length, "scene"), count(ad.shots.filter(isInAd).length, "shot")];
  return heading("Ad report", ad.video, [seconds(ad.duration_s), size, runs, ...parts]);
}

function figures(ad) {
  const peak = isStill(ad) ? "of 100" : isRated(ad) && `of 100, peak at ${clock(middleOf(peakOf(ad)))}`;
  const interest = figure("Interestingness", points(ad.interestingness), isRated(ad) ? peak : "not rated");
  if (isStill(ad)) return el("dl.figures.card", interest);
  const { first_cut_s, mean_shot_s, end_card_s } = ad.pacing;
  const share = (time_s) => `${points(time_s / lengthOf(ad.ad_span))}% of the way into the ad`;
  const lengths_s = ad.shots.filter(isInAd).map(lengthOf);
  const spread = `from ${seconds(Math.min(...lengths_s))} to ${seconds(Math.max(...lengths_s))}`;
  return el(
    "dl.figures.card",
    interest,
    figure("First cut", seconds(first_cut_s), first_cut_s === null ? "no cuts" : share(first_cut_s)),
    figure("Mean shot length", seconds(mean_shot_s), first_cut_s === null ? "a single shot" : spread),
    figure("End card starts", seconds(end_card_s), end_card_s === null ? "none found" : share(end_card_s)),
  );
}

/** The tags that a scene has, or failing that the best guesses, which are drawn fainter. */
function tagChips(scene) {
  if (!isInAd(scene)) return el("ul.chips", el("li.unsure", OUTSIDE));
  const present = scene.tags.filter(({ name }) => hasTag(scene, name));
  const chip = ({ name, score }) =>
    el(present.length ? "li" : "li.unsure", el("bdi", tagLabel(name)), el("small", `${points(score)}%`));
  const shown = present.length ? present : scene.tags.slice(0, 3);
  return shown.length > 0 && el("ul.chips", { "aria-label": "Tags" }, shown.map(chip));
}

function quoted(texts, most) {
  const quotes = texts.slice(0, most).map((text) => el("q", el("bdi", text)));
  return el("p.quotes", quotes, texts.length > most && el("span", `and ${texts.length - most} more`));
}

const said = (texts) => texts?.length > 0 && el("p.said", el("b", "Said"), el("bdi", texts.join(" ")));

function sceneTitle(ad, scene, palette) {
  return el("span.name", swatch(palette.colourOf(scene)), el("bdi", nameOf(ad, scene)));
}

function nowShowing(ad, palette, player) {
  const panel = el("div.now.card");
  let drawn;
  player.follow((time_s) => {
    const scene = spanAt(ad.scenes, time_s);
    const texts = ad.captions.filter((each) => isStill(ad) || holds(each, time_s)).map((each) => each.text);
    const unread = ad.unread_text.some((each) => isStill(ad) || holds(each, time_s));
    const spoken = ad.speech?.filter((each) => holds(each, time_s)).map((each) => each.text);
    const state = JSON.stringify([scene.start_s, texts, unread, spoken]);
    if (state === drawn) return;
    drawn = state;
    const place = `Scene ${ad.scenes.indexOf(scene) + 1} of ${ad.scenes.length} · ${range(scene)}`;
    const title = !isStill(ad) && el("div.titles", sceneTitle(ad, scene, palette), el("p", place));
    const words = [quoted(texts, isStill(ad) ? Infinity : 6), unread && el("p.quotes.unread", UNREAD)];
    panel.replaceChildren(el("div", title, tagChips(scene), words, said(spoken)));
  });
  return panel;
}

function sceneList(ad, palette, player) {
  const rows = ad.scenes.map((scene, index) => {
    const label = `Go to scene ${index + 1}`;
    const onclick = () => player.show(scene.start_s);
    const frame = picture(pictureOf(ad, scene));
    const times = [el("p", range(scene)), el("p", seconds(lengthOf(scene)))];
    return el(
      "li",
      el("button.frame", { onclick, "aria-label": label }, frame, el("b.badge", index + 1)),
      el("div.when", el("h3", sceneTitle(ad, scene, palette)), times),
      el("div.what", tagChips(scene), quoted(scene.captions, MOST_SCENE_CAPTIONS), said(scene.speech)),
      isRated(scene) && el("div.score", el("p", "Interest"), meter(scene.interestingness)),
    );
  });
  player.mark(rows, ad.scenes);
  return section("Scenes", "", el("ol.scene-list.card", rows));
}

function screenTime(ad) {
  const longestFirst = Object.entries(ad.seconds_by_tag).sort((a, b) => b[1] - a[1]);
  const rows = longestFirst.map(([name, time_s]) => {
    const scenes = ad.scenes.filter((scene) => hasTag(scene, name));
    const marks = scenes.map((scene) => el("i", { style: placed(scene, ad.duration_s) }));
    return el("li", el("bdi", tagLabel(name)), el("span.track", marks), el("span", seconds(time_s)));
  });
  const list = rows.length ? el("ul.screen-time.card", rows) : el("p.empty.card", "No scene has a tag.");
  return section("Tags", "When each is on screen, and for how long", list);
}

function captionList(ad, player) {
  const captions = [...ad.captions, ...ad.unread_text].sort((a, b) => a.start_s - b.start_s);
  const list = captions.length ? timedTexts("ol.captions.card", captions, player) : el("p.empty.card", "No words were found.");
  return section("Captions", "Words read from the picture", list);
}

function speechList(ad, player) {
  if (!ad.speech) return false;
  const silence = ad.language ? "Somebody speaks, but no word could be made out." : "No speech was found.";
  if (!ad.speech.length) return section("Speech", "", el("p.empty.card", silence));
  const language = new Intl.DisplayNames("en", { type: "language" }).of(ad.language ?? "und");
  return section("Speech", `Words heard, in ${language}`, timedTexts("ol.speech.card", ad.speech, player));
}

function timedTexts(selector, texts, player) {
  const rows = texts.map(({ start_s, end_s, text }) => {
    const words = text === undefined ? el("span.unread", `${UNREAD}, until ${clock(end_s)}`) : el("bdi", text);
    return el("li", el("button", { onclick: () => player.show(start_s) }, el("time", clock(start_s)), words));
  });
  player.mark(rows, texts);
  return el(selector, rows);
}

function keyFrames(ad, player) {
  const tiles = ad.pictures.map((shown) => {
    const onclick = () => player.show(shown.time_s);
    const time = clock(shown.time_s);
    const frame = el("button.frame", { onclick, "aria-label": `Go to ${time}` }, picture(shown));
    const score = isRated(ad) && meter(spanAt(ad.shots, shown.time_s).interestingness);
    return el("li", frame, el("p", el("time", time), score));
  });
  const aside = isRated(ad) && "With the interestingness of their shots";
  return tiles.length > ad.scenes.length && section("Key frames", aside, el("ol.key-frames", tiles));
}
