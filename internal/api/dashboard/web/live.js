// A tab's end of the streams that all tabs share.

import { get, key, url } from "./api.js";
import { repaint } from "./paint.js";
import { serve } from "./streams.js";

const followers = new Map();
let lastID = 0;

const port = connect();
port.onmessage = ({ data }) => {
  followers.get(data.id)?.[data.type]?.(data.items);
  repaint();
};

// The worker is not told when a tab goes.
addEventListener("pagehide", () => followers.forEach((_, id) => port.postMessage({ id })));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

function connect() {
  if (!window.SharedWorker) {
    const { port1, port2 } = new MessageChannel();
    serve(port2);
    return port1;
  }
  const rules = { createScriptURL: () => import.meta.resolve("./worker.js") };
  const policy = window.trustedTypes?.createPolicy("worker", rules) ?? rules;
  const worker = new SharedWorker(policy.createScriptURL(""), { type: "module" });
  worker.onerror = () => dispatchEvent(new Event("loadfailed"));
  return worker.port;
}

// follow calls the handler of each message's type, until the returned function is called.
export function follow(path, handlers) {
  const id = ++lastID;
  followers.set(id, handlers);
  port.postMessage({ id, path, key: key() });
  return () => {
    followers.delete(id);
    port.postMessage({ id });
  };
}

// Feed is the latest events, log lines or requests, oldest first: those of one app, or all.
export class Feed {
  items = [];
  loaded = false;
  #limit;

  constructor(name, limit, app = "") {
    this.#limit = limit;
    let sinceOpen = [];
    this.close = follow(url`/_sim/${name}?follow=true&last=0`, {
      // The past replaces what is shown: a server that has restarted numbers its items afresh.
      open: async () => {
        const mine = (sinceOpen = []);
        const past = await get(url`/_sim/${name}?last=${limit}` + (app && url`&app=${app}`)).catch(() => null);
        if (mine !== sinceOpen) return;
        this.#show([...(past?.items ?? []), ...mine]);
        [this.loaded, sinceOpen] = [true, null];
        repaint();
      },
      items: (items) => {
        const mine = items.filter((item) => !app || item.workload.id === app);
        if (sinceOpen) sinceOpen.push(...mine);
        else this.#show([...this.items, ...mine]);
      },
    });
  }

  // An event that repeats comes again under the same id, and replaces itself where it stands.
  #show(items) {
    const place = (item) => item.id ?? item.seq;
    const latest = new Map(items.sort((a, b) => a.seq - b.seq).map((item) => [place(item), item]));
    this.items = [...latest.values()].sort((a, b) => a.seq - b.seq).slice(-this.#limit).sort((a, b) => place(a) - place(b));
  }
}
