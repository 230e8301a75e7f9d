// Shows the view that the address names.

import { PROOF, hasSession } from "./api.js";
import { mount, repaint } from "./paint.js";
import { SECTIONS } from "./sections.js";
import { connect, lock, server } from "./server.js";
import { shell } from "./shell.js";
import { unlockView } from "./unlock.js";

let view, viewPlace;

function viewAt(place) {
  if (place === "locked") return unlockView();
  const [path, ...rest] = place.split("/").slice(1).map(unescaped);
  const section = SECTIONS.find((each) => each.path === path);
  return section ? { section: section.name, ...section.view(...rest) } : viewAt("#/apps");
}

function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function page() {
  const place = server.link === "locked" ? "locked" : location.hash;
  if (place !== viewPlace) {
    // The new view comes first, so that a stream that both follow stays open.
    const old = view;
    [view, viewPlace] = [viewAt(place), place];
    old?.close?.();
  }
  document.title = `${view.title()} · bunnysim`;
  return shell(view);
}

addEventListener("hashchange", repaint);

// Another tab has been unlocked, or locked.
addEventListener("storage", ({ key }) => {
  if (key !== PROOF) return;
  if (hasSession()) connect();
  else lock();
  viewPlace = null; // its streams may have been refused
  repaint();
});

connect();
mount(page);
