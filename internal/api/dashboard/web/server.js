// What the page knows of the server.

import { get } from "./api.js";
import { follow } from "./live.js";
import { poll } from "./paint.js";
import { applyPatch } from "./patch.js";
import { CHANGES } from "./streams.js";

export const server = {
  // link is "connecting", "live", "away" or "locked".
  link: "connecting",
  apps: null,
  info: null,
  health: null,
};

let stopWatching, stopPolling;

const compare = (a, b) => (a > b) - (a < b);

export function connect() {
  stopWatching?.();
  drop("connecting");
  server.apps = null;
  let byID;
  stopWatching = follow(CHANGES, {
    open() {
      drop("live");
      stopPolling = poll(5000, async () => {
        server.info = await get("/_sim");
        server.health = await get("/_sim/health");
      });
    },
    items(patches) {
      byID = patches.reduce(applyPatch, byID);
      server.apps = Object.values(byID).sort((a, b) => compare(a.name, b.name) || compare(a.id, b.id));
    },
    away: () => drop("away"),
    locked: lock,
  });
}

export function lock() {
  stopWatching();
  drop("locked");
  server.apps = null;
}

function drop(link) {
  stopPolling?.();
  server.link = link;
}
