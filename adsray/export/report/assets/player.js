// One clock for the page. A video drives it; without one, key frames stand in for the picture.

// A time rounded down to a millisecond would find the frame before.
const INTO_FRAME_S = 0.001;

class Player {
  #followers = [];
  #video = null;
  #time_s = 0;

  constructor(ad) {
    this.stage = el("div.stage");
    if (ad.copy) this.#playVideo(ad);
    else this.#showPictures(ad);
  }

  follow(listener) {
    this.#followers.push(listener);
    listener(this.#time_s);
  }

  /** Keeps `aria-current` on the nodes whose spans hold the present time. */
  mark(nodes, spans) {
    const end_s = spans.reduce((latest_s, span) => Math.max(latest_s, span.end_s), 0);
    const marked = new Set();
    this.follow((time_s) => {
      spans.forEach((span, index) => {
        const current = holds(span, time_s) || (span.end_s === end_s && Math.abs(time_s - end_s) < 0.05);
        if (current === marked.has(index)) return;
        marked[current ? "add" : "delete"](index);
        nodes[index].setAttribute("aria-current", current);
      });
    });
  }

  seek(time_s) {
    if (this.#video) this.#video.currentTime = time_s + INTO_FRAME_S;
    this.#tell(time_s);
  }

  /** For links far down the page. */
  show(time_s) {
    this.seek(time_s);
    this.stage.scrollIntoView({ block: "nearest" });
  }

  #tell(time_s) {
    this.#time_s = time_s;
    this.#followers.forEach((listener) => listener(time_s));
  }

  #playVideo(ad) {
    const poster = pictureOf(ad, { start_s: 0, end_s: ad.duration_s })?.url;
    const tick = () => this.#tell(Math.min(video.currentTime, ad.duration_s));
    const glide = () => {
      tick();
      if (!video.paused) requestAnimationFrame(glide);
    };
    const onerror = () => {
      this.#video = null;
      this.#showPictures({ ...ad, missing: "this browser cannot play it" });
    };
    const attributes = { src: ad.copy, poster, controls: "", playsinline: "", "aria-label": ad.video };
    const video = el("video", attributes, { onplay: glide, ontimeupdate: tick, onerror });
    this.#video = video;
    this.stage.append(video, el("div.printed", picture(poster && { url: poster })));
  }

  #showPictures(ad) {
    const image = el("img", { alt: isStill(ad) ? ad.video : "Key frame" });
    const lack = `No ${isStill(ad) ? "picture" : "video"}: ${ad.missing}.`;
    this.stage.replaceChildren(...[ad.pictures.length && image, ad.missing && el("p", lack)].filter(Boolean));
    this.follow((time_s) => {
      const spans = [spanAt(ad.shots, time_s), spanAt(ad.scenes, time_s)];
      const nearest = () => best(ad.pictures, (shown) => -Math.abs(shown.time_s - time_s));
      const inBoth = ad.pictures.find((shown) => spans.every((span) => holds(span, shown.time_s)));
      const shown = inBoth ?? pictureOf(ad, spans[1]) ?? nearest();
      if (shown && image.src !== shown.url) image.src = shown.url;
    });
  }
}
