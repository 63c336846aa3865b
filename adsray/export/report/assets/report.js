// The file report: its data is in the page, and the address's fragment chooses an ad of a folder.

const { ads, failures } = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

/** Safari seeks only in a blob, not in a data address. */
function blobAddress(dataAddress) {
  const text = atob(dataAddress.slice(dataAddress.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return URL.createObjectURL(new Blob([bytes], { type: "video/mp4" }));
}

function showAd(ad) {
  document.title = `${ad.video} · Ad report`;
  return adView({ ...ad, copy: ad.copy && blobAddress(ad.copy) });
}

function showFolder() {
  document.title = `${count(ads.length, "ad")} · Ad report`;
  const palette = paletteOf(ads);
  const folder = new Folder(ads, failures, palette);
  const details = el("div");
  let opened = null;
  let scrolled = 0;
  const route = () => {
    const row = folder.rows[Number(location.hash.replace("#ad-", "")) - 1];
    if (!opened) scrolled = scrollY;
    main.classList.toggle("in-details", Boolean(row));
    details.replaceChildren(...(row ? [el("a.back", { href: "#all" }, "← All ads"), adView(row.ad, palette)] : []));
    (row ? details.querySelector("h1") : opened?.link)?.focus({ preventScroll: true });
    scrollTo(0, row ? 0 : scrolled);
    opened = row;
  };
  history.scrollRestoration = "manual";
  addEventListener("hashchange", route);
  route();
  return [folder.view, details];
}

function showResults() {
  if (ads.length === 1) return showAd(ads[0]);
  return ads.length ? showFolder() : heading("Ad report", "No ad was analysed", []);
}

main.append(el("div", showResults(), el("div.not-analysed", failureList(failures)), footer(ads)));
