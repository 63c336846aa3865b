// What follows from a result. The endpoint's answer has no pacing, so this mirrors export/pacing.py.

const PRESENT_FROM = 0.5;
const END_CARDS = ["endcard", "推广页"];

// The built-in model gives a scene one of these. Each keeps its colour from report to report.
const FORMAT_COLOURS = new Map([
  ["story", "#4466d4"],
  ["presenter", "#8457c9"],
  ["product_shot", "#c8601a"],
  ["screen_demo", "#1580a8"],
  ["animation", "#c8478c"],
  ["montage", "#558226"],
  ["text_card", "#94741a"],
  ["end_card", "#4b5468"],
]);
const OTHER_COLOUR = "#7d786e";

const lengthOf = (span) => span.end_s - span.start_s;
const middleOf = (span) => (span.start_s + span.end_s) / 2;
const holds = (span, time_s) => span.start_s <= time_s && time_s < span.end_s;
const isRated = (ad) => ad.interestingness != null;
const isStill = (ad) => ad.duration_s === 0;
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const best = (items, worth) => items.reduce((a, b) => (worth(b) > worth(a) ? b : a), items[0]);
const spanAt = (spans, time_s) => spans.findLast((span) => span.start_s <= time_s) ?? spans[0];

const rankedTags = (scene) => scene.tags.toSorted((a, b) => b.score - a.score);
const presentTags = (scene) => rankedTags(scene).filter((tag) => tag.score >= PRESENT_FROM);
const hasTag = (scene, name) => scene.tags.some((tag) => tag.name === name && tag.score >= PRESENT_FROM);
const isEndCard = ({ name }) => END_CARDS.includes(name.normalize("NFKC").toLowerCase().replace(/[\s_-]/g, ""));

/** [scene, tag] pairs. A scene goes by its format, or else by the tag that most sets it apart in its ad. */
function leadTags(ad) {
  const uses = new Map(tally(ad.scenes, tagNames, () => 1));
  return ad.scenes.map((scene) => {
    const present = presentTags(scene);
    const format = present.find((tag) => FORMAT_COLOURS.has(tag.name) || isEndCard(tag));
    return [scene, (format ?? best(present, (tag) => tag.score / uses.get(tag.name)))?.name];
  });
}

function pacingOf(ad) {
  const endCards = ad.scenes.map((scene) => presentTags(scene).some(isEndCard));
  let first = endCards.lastIndexOf(true);
  while (endCards[first - 1]) first -= 1;
  return {
    first_cut_s: ad.shots[1]?.start_s ?? null,
    mean_shot_s: isStill(ad) ? null : ad.duration_s / ad.shots.length,
    end_card_s: isStill(ad) ? null : (ad.scenes[first]?.start_s ?? null),
  };
}

/** [name, sum] pairs, the largest first. `namesOf` gives an item's names and `weigh` what it adds to each. */
function tally(items, namesOf, weigh) {
  const sums = new Map();
  for (const item of items) {
    for (const name of namesOf(item)) sums.set(name, (sums.get(name) ?? 0) + weigh(item));
  }
  return [...sums].sort((a, b) => b[1] - a[1]);
}

const tagNames = (scene) => presentTags(scene).map((tag) => tag.name);

function captionsIn(ad, scene) {
  const inside = ad.captions.filter((caption) => spanAt(ad.scenes, middleOf(caption)) === scene);
  return [...new Set(inside.map((caption) => caption.text))];
}

const picturesIn = (ad, span) => ad.pictures.filter((shown) => isStill(ad) || holds(span, shown.time_s));

/** Of the pictures that the report has, the one that best stands for a scene or a shot. */
function pictureOf(ad, span) {
  const worth = (shot) => (shot.interestingness ?? 0) + 1e-9 * lengthOf(shot);
  return best(picturesIn(ad, span), (shown) => worth(spanAt(ad.shots, shown.time_s)));
}

/** Names and colours for the scenes of these ads. The names that take the least time share a grey. */
function paletteOf(ads) {
  const lead = new Map(ads.flatMap(leadTags));
  const leads = tally(lead.keys(), (scene) => [lead.get(scene)], lengthOf).map(([name]) => name);
  const colours = new Map([...FORMAT_COLOURS].filter(([name]) => leads.includes(name)));
  const free = [...FORMAT_COLOURS].filter(([name]) => !colours.has(name)).map(([, colour]) => colour);
  for (const name of leads) {
    if (name !== undefined && !colours.has(name) && free.length) colours.set(name, free.shift());
  }
  const entries = [...colours].map(([name, colour]) => [tagLabel(name), colour]);
  if (colours.size && colours.size < leads.length) entries.push(["other", OTHER_COLOUR]);
  return {
    entries,
    colourOf: (scene) => colours.get(lead.get(scene)) ?? OTHER_COLOUR,
    nameOf: (ad, scene) => tagLabel(lead.get(scene) ?? `scene ${ad.scenes.indexOf(scene) + 1}`),
  };
}

const sceneSummary = (scene) => `${range(scene)}: ${tagNames(scene).map(tagLabel).join(", ") || "no tag"}`;
