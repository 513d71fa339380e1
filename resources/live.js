// Keeps the page current: asks for it again, and replaces the parts that differ. What is being typed is in none of them.
const EVERY_MS = 5000;
const PATIENCE_MS = 15000;
const stale = document.getElementById("stale");
let asking = false;

async function refresh() {
  if (asking || document.hidden || !stale) return;
  asking = true;
  try {
    const answer = await fetch(location.href, {
      headers: { Accept: "text/html" },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (!answer.ok) throw new Error(answer.statusText);
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const now = fresh.getElementById(part.id);
      if (!part.isEqualNode(now)) part.replaceChildren(...now.childNodes);
    }
    document.title = fresh.title;
    stale.hidden = true;
  } catch {
    stale.hidden = false;
  } finally {
    asking = false;
  }
}

setInterval(refresh, EVERY_MS);
document.addEventListener("visibilitychange", refresh);
addEventListener("pageshow", (shown) => shown.persisted && refresh());
