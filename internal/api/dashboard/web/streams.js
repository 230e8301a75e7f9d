// Holds the server-sent event streams, and passes them on to whoever follows them.
// A browser opens only six connections to a host, for all of its tabs together.
// So this runs in a worker that the tabs share, and has at most four streams.
//
// A follower sends {id, path, key} to begin and {id} to end. It gets {id, type, items}:
//   open    from here on nothing is missed; what came before must be fetched
//   items   the stream's next items
//   away    the server does not answer, and is tried again
//   locked  the server wants another key

import { applyPatch } from "./patch.js";

// The items of this stream are patches. A follower that joins late gets their sum.
export const CHANGES = "/_sim/changes";

// A connection can break while the server is there, so it is away only after some quick tries.
const QUICK_TRIES = 3;
const QUICK_MS = 250;
const RETRY_MS = 1000;

const streams = new Map();
let key;

export function serve(port) {
  const leavers = new Map();
  port.onmessage = ({ data }) => {
    if (!data.path) {
      leavers.get(data.id)?.();
      leavers.delete(data.id);
      return;
    }
    key = data.key;
    if (!streams.has(data.path)) streams.set(data.path, new Stream(data.path));
    leavers.set(data.id, streams.get(data.path).join((message) => port.postMessage({ id: data.id, ...message })));
  };
}

class Stream {
  #followers = new Set();
  #stop = new AbortController();
  #path;
  #state;
  #sum;

  constructor(path) {
    this.#path = path;
    this.#run();
  }

  join(tell) {
    this.#followers.add(tell);
    if (this.#state) tell({ type: this.#state });
    if (this.#sum) tell({ type: "items", items: [[{ op: "replace", path: "", value: this.#sum }]] });
    return () => {
      this.#followers.delete(tell);
      if (this.#followers.size === 0) this.#end();
    };
  }

  #end() {
    this.#stop.abort();
    if (streams.get(this.#path) === this) streams.delete(this.#path);
  }

  #tell(type, items) {
    for (const tell of this.#followers) tell({ type, items });
    if (!items) [this.#state, this.#sum] = [type, null];
    else if (this.#path === CHANGES) this.#sum = items.reduce(applyPatch, this.#sum);
  }

  // EventSource would not do: it can neither send a key nor tell a refusal from an outage.
  async #run() {
    const { signal } = this.#stop;
    for (let failures = 0; !signal.aborted; failures++) {
      const response = await fetch(this.#path, { headers: { AccessKey: key }, cache: "no-store", signal }).catch(() => null);
      if (response?.status === 401) {
        this.#tell("locked");
        return this.#end();
      }
      if (response?.ok) {
        this.#tell("open");
        await this.#read(response.body).catch(() => {}); // however it ends, it is opened again
        failures = 0;
      }
      if (failures === QUICK_TRIES) this.#tell("away");
      await new Promise((resolve) => setTimeout(resolve, failures < QUICK_TRIES ? QUICK_MS : RETRY_MS));
    }
  }

  async #read(body) {
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk; !(chunk = await reader.read()).done; ) {
      const events = (rest + chunk.value).split("\n\n");
      rest = events.pop();
      const items = [];
      for (const lines of events.map((event) => event.split("\n"))) {
        const data = lines.find((line) => line.startsWith("data: "));
        if (lines.includes("event: gap")) this.#tell("open");
        else if (data) items.push(JSON.parse(data.slice("data: ".length)));
      }
      if (items.length > 0) this.#tell("items", items);
    }
  }
}
