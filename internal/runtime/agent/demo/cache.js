// Fetches one file again and again, and shows whether a pod or the CDN's cache answered.

const POLL_MS = 1000;
const LINES = 4;

const list = document.querySelector("#cache");
let last, repeats;

// Only the API can purge, and it takes no call from an app's page.
document.querySelector("#purge").href = `http://127.0.0.1:${location.port}/#/cdn`;

function show(verdict, note) {
  if (last === verdict + note) {
    repeats++;
  } else {
    [last, repeats] = [verdict + note, 1];
    list.prepend(Object.assign(document.createElement("li"), { className: verdict === "HIT" ? "answering" : "unready" }));
    list.children[LINES]?.remove();
  }
  const source = verdict === "HIT" ? "the cache answered" : "a pod answered";
  list.firstElementChild.textContent = `${verdict}${repeats > 1 ? ` ×${repeats}` : ""}: for note.txt ${source}. ${note}`;
}

async function poll() {
  if (!document.hidden) {
    // The rest of the page tells of failures.
    const response = await fetch("note.txt", { cache: "no-store", signal: AbortSignal.timeout(5000) }).catch(() => null);
    if (response?.ok) show(response.headers.get("CDN-Cache") ?? "No CDN", await response.text().catch(() => ""));
  }
  setTimeout(poll, POLL_MS);
}

poll();
