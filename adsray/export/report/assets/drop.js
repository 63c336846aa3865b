// The endpoint's root page. The chosen file is itself the player's source, and the key frames are drawn from it.

const MOST_TRIES = 4;
const MOST_SHOTS = 240;
const PICTURE_SIDE = 480;
const DECODER_PATIENCE_MS = 30_000;

const status = el("p.status", { role: "status" });
const report = el("div");
const chooser = el("input", { type: "file", onchange: () => take(chooser.files[0]) });
const key = el("input", { type: "password", required: "", autocomplete: "off", pattern: "[ -~]+" });
const keyForm = el(
  "form.key",
  { hidden: "", onsubmit: (event) => (event.preventDefault(), take(latest.file)) },
  el("label", "API key", key),
  el("button.plain", "Send"),
);
let latest = null;

function say(text, kind = "") {
  status.textContent = text;
  status.dataset.kind = kind;
}

/** A new file takes over from one that is still on its way. */
async function take(file) {
  if (!file) return;
  latest?.stop.abort();
  URL.revokeObjectURL(latest?.address);
  latest = { file, address: URL.createObjectURL(file), stop: new AbortController() };
  const { address, stop } = latest;
  chooser.value = "";
  keyForm.hidden = true;
  report.replaceChildren();
  try {
    await checkKey(stop.signal);
    const ad = await analyse(file, stop.signal);
    const footage = await footageOf(ad, address);
    stop.signal.throwIfAborted();
    report.replaceChildren(adView({ ...ad, ...footage }), footer([ad]));
    say("");
    report.querySelector("h1").focus({ preventScroll: true });
  } catch (error) {
    if (!stop.signal.aborted) say(sentence(error.message), "error");
  }
}

async function analyse(file, signal) {
  for (let tries = 1; ; tries += 1) {
    signal.throwIfAborted();
    say(`Analysing ${file.name}`, "busy");
    const response = await post(file, signal);
    if (response.ok) return response.json();
    if (![429, 503].includes(response.status) || tries === MOST_TRIES) throw new Error(await reasonIn(response));
    const wait_s = Number(response.headers.get("Retry-After")) || 2;
    say(`The server is busy. Trying again in ${wait_s} s`, "busy");
    await new Promise((resolve) => setTimeout(resolve, 1000 * wait_s));
  }
}

function post(file, signal) {
  const body = new FormData();
  body.append("file", file);
  return call("v1/analyze", { method: "POST", body, signal });
}

function call(path, options) {
  const headers = key.value ? { Authorization: `Bearer ${key.value.trim()}` } : {};
  return fetch(path, { headers, ...options }).catch(() => {
    // A server that refuses a long upload may close the connection before the browser has read why.
    throw new Error("the connection broke. The server may be down, or take only smaller files");
  });
}

/** Before the upload, so that no video is sent in vain. */
async function checkKey(signal) {
  if ((await call("v1/model", { signal })).status !== 401) return;
  keyForm.hidden = false;
  key.select();
  key.focus();
  throw new Error(key.value ? "the server did not accept that key" : "this server needs a key");
}

async function reasonIn(response) {
  const answer = await response.json().catch(() => null);
  const message = answer?.error?.message ?? `the server answered with status ${response.status}`;
  return message.replace(`${answer?.video}: `, "");
}

async function footageOf(ad, address) {
  try {
    if (!isStill(ad)) return await videoFootage(ad, address);
    await el("img", { src: address }).decode();
    return { pictures: [{ time_s: 0, url: address }] };
  } catch {
    return { pictures: [], missing: "this browser cannot show the file’s format" };
  }
}

async function videoFootage(ad, address) {
  // A browser may put off decoding while its tab is hidden.
  if (document.hidden) await new Promise((shown) => document.addEventListener("visibilitychange", shown));
  const video = el("video", { src: address, preload: "auto", playsinline: "" });
  video.load();
  await eventOf(video, "loadedmetadata");
  if (!video.videoWidth) throw new Error("only the sound can be decoded");
  const origin_s = await firstFrameTime(video);
  return { copy: address, origin_s, pictures: await drawKeyFrames(ad, video, origin_s) };
}

/** Results count from the first frame shown, and a browser from wherever the file's own clock starts. */
async function firstFrameTime(video) {
  await seekTo(video, 0);
  const frame = window.VideoFrame && new VideoFrame(video);
  const time_s = (frame?.timestamp ?? 0) / 1e6;
  frame?.close();
  return time_s;
}

function seekTo(video, time_s) {
  video.currentTime = time_s + INTO_FRAME_S;
  return eventOf(video, "seeked");
}

async function drawKeyFrames(ad, video, origin_s) {
  const scale = Math.min(1, PICTURE_SIDE / Math.max(ad.width, ad.height));
  const canvas = el("canvas", { width: Math.ceil(ad.width * scale), height: Math.ceil(ad.height * scale) });
  const pictures = [];
  for (const time_s of keyTimes(ad)) {
    await seekTo(video, origin_s + time_s);
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    pictures.push({ time_s, url: canvas.toDataURL("image/jpeg", 0.8) });
  }
  return pictures;
}

function keyTimes(ad) {
  const spans = ad.shots.length <= MOST_SHOTS ? [...ad.scenes, ...ad.shots] : ad.scenes;
  return [...new Set(spans.map((span) => span.keyframe_s))].sort((a, b) => a - b);
}

function eventOf(video, name) {
  return new Promise((resolve, reject) => {
    video.addEventListener(name, resolve, { once: true });
    video.onerror = reject;
    setTimeout(reject, DECODER_PATIENCE_MS);
  });
}

const zone = el(
  "label.zone",
  chooser,
  el("strong", "Drop a video here, or ", el("u", "choose one")),
  el("span", "It is sent to this server, and comes back as scenes, tags, captions, speech and pacing."),
);

function whileDragging(event) {
  event.preventDefault();
  zone.classList.toggle("ready", event.type === "dragover");
  if (event.type === "drop") take(event.dataTransfer.files[0]);
}

for (const name of ["dragover", "dragleave", "drop"]) addEventListener(name, whileDragging);
const welcome = heading("adsray", "See how an ad is built", []);
document.querySelector("main").append(el("div.drop", welcome, zone, status, keyForm), report);
