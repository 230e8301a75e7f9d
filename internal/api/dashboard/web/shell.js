// What surrounds every view: the bar at the top, notes about the server, and notices.

import { endSession, hasSession } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";
import { notices } from "./notices.js";
import { repaint } from "./paint.js";
import { logo, tabs } from "./parts.js";
import { SECTIONS } from "./sections.js";
import { lock, server } from "./server.js";
import { themeButton } from "./theme.js";

const LINKS = { connecting: ["Connecting", "quiet"], live: ["Live", "good"], away: ["Away", "bad"], locked: ["Locked", "quiet"] };

export function shell(view) {
  const ready = server.apps || server.link === "locked";
  return [
    h("header.bar", h("div.width",
      h("a.brand", { href: "#/" }, logo, "bunnysim"),
      server.link !== "locked" && tabs("Sections", SECTIONS.map(({ name, path }, i) => [name, i === 0 ? "#/" : `#/${path}`]), view.section),
      status())),
    h("div.width", { role: "status" }, notes()),
    h("main.width", { class: server.link === "away" && "stale" }, ready && view.render()),
    notices(),
  ];
}

function status() {
  const [label, tone] = LINKS[server.link];
  const { runtime, timeScale } = server.info ?? {};
  const leave = () => {
    endSession();
    lock();
    repaint();
  };
  return h("div.status",
    server.apps && runtime && h("span.dim.wide", `${runtime} runtime`, timeScale !== 1 && ` · time ×${timeScale}`),
    h("span.dot", { class: tone, id: "link" }, label),
    hasSession() && server.link === "live" && h("button.small", { onclick: leave }, "Lock"),
    themeButton());
}

function notes() {
  const { link, health } = server;
  if (link === "away") {
    return note("bad", "bunnysim is away.", "This is how things last stood. The page reconnects when the server is back.");
  }
  if (link !== "live" || !health) return null;
  if (!health.reachable) {
    return note("bad", `The ${health.runtime} runtime is unreachable.`, "Pods wait, and start when it returns. ", sentence(health.problem));
  }
  return health.simulated && note("info", "Simulated.", "No container really runs: its answers, CPU and memory are made up. Start with ",
    h("code", "--runtime docker"), " to run your images.");
}

const note = (tone, lead, ...text) => h("p.note", { class: tone }, h("b", lead), " ", text);
