// One clock for the page. A video drives it; without one, key frames stand in for the picture.

// A time rounded down to a millisecond would find the frame before.
const INTO_FRAME_S = 0.001;

class Player {
  #followers = [];
  #video = null;
  #time_s = 0;
  #origin_s;

  constructor(ad) {
    this.stage = el("div.stage");
    this.#origin_s = ad.origin_s ?? 0;
    if (ad.copy) this.#playVideo(ad);
    else this.#showPictures(ad);
    if (ad.ad_span.start_s) this.seek(ad.ad_span.start_s);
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
    if (this.#video) this.#video.currentTime = this.#origin_s + time_s + INTO_FRAME_S;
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
    const poster = pictureOf(ad, peakOf(ad))?.url;
    const tick = () => this.#tell(Math.min(Math.max(video.currentTime - this.#origin_s, 0), ad.duration_s));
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
    const lack = `No ${isStill(ad) ? "picture" : "video"}: ${ad.missing ?? "the report has no room for key frames"}.`;
    const badge = el("b.badge", { hidden: isStill(ad) && "" });
    this.stage.replaceChildren(...(ad.missing || !ad.pictures.length ? [el("p", lack)] : []));
    if (!ad.pictures.length) return;
    this.stage.prepend(image, badge);
    this.follow((time_s) => {
      const [scene, shot] = [spanAt(ad.scenes, time_s), spanAt(ad.shots, time_s)];
      // One of this scene comes first, then one of this shot, then the nearest.
      const worth = (at_s) => 2 * holds(scene, at_s) + holds(shot, at_s) - Math.abs(at_s - time_s) / 1e4;
      const shown = best(ad.pictures, (each) => worth(each.time_s));
      if (image.src !== shown.url) image.src = shown.url;
      badge.textContent = `Key frame at ${clock(shown.time_s)}`;
    });
  }
}
