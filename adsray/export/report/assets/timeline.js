// An ad's lanes on one clock: scenes, shots, interestingness, captions and speech.

const CROWDED_FROM = 150;

function timeline(ad, palette, player) {
  const slider = el("input.scrub", {
    type: "range",
    max: ad.duration_s,
    step: "any",
    value: 0,
    "aria-label": "Time",
    oninput: () => player.seek(Number(slider.value)),
  });
  const lanes = el(
    ad.shots.length > CROWDED_FROM ? "div.timeline.card.crowded" : "div.timeline.card",
    lane("", "ruler", ticks(ad.duration_s)),
    lane("Scenes", "scenes", sceneBlocks(ad, palette, player)),
    lane("Shots", "shots", shotBlocks(ad)),
    isRated(ad) && lane("Interest", "curve", curve(ad)),
    ad.captions.length + ad.unread_text.length > 0 && lane("Captions", "words", captionMarks(ad)),
    ad.speech?.length > 0 && lane("Speech", "voice", speechMarks(ad)),
    el("div.over", slider, el("i.playhead")),
  );
  player.follow((time_s) => {
    slider.value = time_s;
    slider.setAttribute("aria-valuetext", clock(time_s));
    lanes.style.setProperty("--at", percent(time_s / ad.duration_s));
  });
  return lanes;
}

const lane = (label, kind, content) => [el("span.label", label), el(`div.lane.${kind}`, content)];

function ticks(duration_s) {
  const step_s = [0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120].find((step) => duration_s / step <= 10) ?? 300;
  return Array.from({ length: Math.ceil((0.96 * duration_s) / step_s) }, (_, index) => {
    const left = percent((index * step_s) / duration_s);
    return el("span", { style: { left } }, clock(index * step_s, step_s < 1 ? 1 : 0));
  });
}

function sceneBlocks(ad, palette, player) {
  const blocks = ad.scenes.map((scene, index) => {
    const title = `Scene ${index + 1}, ${sceneSummary(scene)}`;
    const style = { ...placed(scene, ad.duration_s), "--colour": palette.colourOf(scene) };
    const onclick = () => player.seek(scene.start_s);
    return el(`button.scene.in-${scene.part}`, { title, "aria-label": title, style, onclick }, el("bdi", nameOf(ad, scene)));
  });
  player.mark(blocks, ad.scenes);
  return blocks;
}

/** A span is shared among its pictures, and each is repeated to fill its share, like a strip of film. */
function filmOf(ad, span) {
  const tiles = picturesIn(ad, span).map(({ url }) => el("i", { style: { "background-image": `url("${url}")` } }));
  return el("span.film", { style: placed(span, ad.duration_s) }, tiles);
}

function shotBlocks(ad) {
  if (ad.shots.every((shot) => pictureOf(ad, shot))) return ad.shots.map((shot) => filmOf(ad, shot));
  const cuts = ad.shots.slice(1).map((shot) => el("i.cut", { style: placed(shot, ad.duration_s) }));
  return [...ad.scenes.map((scene) => filmOf(ad, scene)), ...cuts];
}

/** The finer of the shots and the scenes. */
const ratedSpans = (ad) => best([ad.shots.filter(isInAd), ad.scenes.filter(isInAd)], (spans) => spans.length);
const peakOf = (ad) => best(ratedSpans(ad), (span) => span.interestingness);

/** A line through the middle of each shot. It is level there, so it never overshoots a score. */
function curve(ad) {
  const peak = peakOf(ad);
  const ceiling = Math.min(Math.floor(5 * peak.interestingness + 1) / 5, 1);
  const at = (span) => [(100 * middleOf(span)) / ad.duration_s, 100 * (1 - span.interestingness / ceiling)];
  const dots = ratedSpans(ad).map(at);
  const bends = dots.slice(1).map(([x, y], index) => {
    const between = (dots[index][0] + x) / 2;
    return `C${between},${dots[index][1]} ${between},${y} ${x},${y}`;
  });
  const [from, to] = [ad.ad_span.start_s, ad.ad_span.end_s].map((time_s) => (100 * time_s) / ad.duration_s);
  const line = `M${from},${dots[0][1]} H${dots[0][0]} ${bends.join(" ")} H${to}`;
  const [left, top] = at(peak);
  const label = `Interestingness peaks at ${points(peak.interestingness)}, at ${range(peak)}`;
  return [
    el(
      "svg:svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
      el("svg:path.grid", { d: "M0,0H100 M0,50H100 M0,100H100" }),
      el("svg:path.area", { d: `${line} V100 H${from} Z` }),
      el("svg:path.line", { d: line }),
    ),
    el("span.axis", el("span", points(ceiling)), el("span", "0")),
    el("span.peak", { style: { left: `${left}%`, top: `${top}%` } }, el("b", points(peak.interestingness))),
  ];
}

const speechMarks = (ad) => ad.speech.map((said) => el("i", { style: placed(said, ad.duration_s) }));

const captionMarks = (ad) => [
  ...ad.captions.map((caption) => el("i", { style: placed(caption, ad.duration_s) })),
  ...ad.unread_text.map((span) => el("i.unread", { style: placed(span, ad.duration_s) })),
];
