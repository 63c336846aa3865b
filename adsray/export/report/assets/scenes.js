// Looks things up in a result, and gives its scenes their colours. Every fact comes from Python.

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
const OUTSIDE_COLOUR = "#2b2d33";
const OUTSIDE = "not part of the ad";

const lengthOf = (span) => span.end_s - span.start_s;
const middleOf = (span) => (span.start_s + span.end_s) / 2;
const holds = (span, time_s) => span.start_s <= time_s && time_s < span.end_s;
const isRated = (part) => part.interestingness != null;
const isStill = (ad) => ad.duration_s === 0;
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const best = (items, worth) => items.reduce((a, b) => (worth(b) > worth(a) ? b : a), items[0]);
const spanAt = (spans, time_s) => spans.findLast((span) => span.start_s <= time_s) ?? spans[0];

const isInAd = (span) => span.part === "ad";
const hasTag = (scene, name) => scene.present_tags.includes(name);

/** [name, sum] pairs, the largest first. `namesOf` gives an item's names and `weigh` what it adds to each. */
function tally(items, namesOf, weigh) {
  const sums = new Map();
  for (const item of items) {
    for (const name of namesOf(item)) sums.set(name, (sums.get(name) ?? 0) + weigh(item));
  }
  return [...sums].sort((a, b) => b[1] - a[1]);
}

const picturesIn = (ad, span) => ad.pictures.filter((shown) => isStill(ad) || holds(span, shown.time_s));

/** A scene's or a shot's key frame, or else any picture of it that the report had room for. */
const pictureOf = (ad, span) => ad.pictures.find(({ time_s }) => time_s === span.keyframe_s) ?? picturesIn(ad, span)[0];

/** Names and colours for the scenes of these ads. The names that take the least time share a grey. */
function paletteOf(ads) {
  const scenes = ads.flatMap((ad) => ad.scenes.filter(isInAd));
  const leads = tally(scenes, (scene) => [scene.lead_tag], lengthOf).map(([name]) => name);
  const colours = new Map([...FORMAT_COLOURS].filter(([name]) => leads.includes(name)));
  const free = [...FORMAT_COLOURS].filter(([name]) => !colours.has(name)).map(([, colour]) => colour);
  for (const name of leads) {
    if (name !== null && !colours.has(name) && free.length) colours.set(name, free.shift());
  }
  const entries = [...colours].map(([name, colour]) => [tagLabel(name), colour]);
  if (colours.size && colours.size < leads.length) entries.push(["other", OTHER_COLOUR]);
  if (ads.some((ad) => !ad.scenes.every(isInAd))) entries.push([OUTSIDE, OUTSIDE_COLOUR]);
  const colourOf = (scene) => (isInAd(scene) ? (colours.get(scene.lead_tag) ?? OTHER_COLOUR) : OUTSIDE_COLOUR);
  return { entries, colourOf };
}

const nameOf = (ad, scene) =>
  isInAd(scene) ? tagLabel(scene.lead_tag ?? `scene ${ad.scenes.indexOf(scene) + 1}`) : scene.part;

const sceneSummary = (scene) =>
  `${range(scene)}: ${isInAd(scene) ? scene.present_tags.map(tagLabel).join(", ") || "no tag" : OUTSIDE}`;
