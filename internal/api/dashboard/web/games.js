// GameLift fleets with their game servers, sessions and players: as a section, and as a tab of a fleet's app.

import { get, url } from "./api.js";
import { h } from "./dom.js";
import { poll } from "./paint.js";
import { appLink, nothing, pill, table, time } from "./parts.js";

const POLL_MS = 1000;
const TONES = { ACTIVE: "good", ACTIVATING: "warn", TERMINATING: "warn", RESERVED: "warn", ERROR: "bad", TIMEDOUT: "bad", free: "good", hosting: "good", disconnected: "bad" };

const status = (text) => pill(text.toLowerCase(), TONES[text] ?? "quiet");

const sessionRow = (session) => [
  h("code", { title: session.id }, session.id.split("/").at(-1)),
  session.name ?? "",
  [status(session.status), session.protected && h("span.dim", " protected")],
  h("code", `${session.host}:${session.port}`),
  `${session.currentPlayers} of ${session.maximumPlayers}`,
  session.players.map((player) => h("div", { title: player.id }, `${player.player} `, status(player.status))),
  time(session.created),
];

const tables = (fleet) => [
  table(["Game session", "Name", "Status", "Address", "Places taken", "Players", "Created"], fleet.sessions.map(sessionRow), "No game sessions yet."),
  h("div.subheading", h("h3", "Game servers")),
  table(["Compute", "State"], fleet.servers.map((server) => [h("code", server.compute), status(server.state)]), "No game server has called InitSDK."),
];

export function gamesView() {
  let fleets;
  const section = (fleet) =>
    h("section", { key: fleet.id },
      h("div.subheading",
        h("h2", fleet.anywhere ? fleet.name : h("a", { href: appLink(fleet.id) }, fleet.name)),
        h("code.dim", `${fleet.id} · ${fleet.region}`)),
      tables(fleet));
  return {
    title: () => "Games",
    render: () =>
      h("div", { key: "games" },
        h("div.heading", h("h1", "Games")),
        fleets?.length === 0 ? nothing("No GameLift fleets yet.") : fleets?.map(section)),
    close: poll(POLL_MS, async () => {
      fleets = (await get("/_sim/gamelift/fleets")).items;
    }),
  };
}

export function sessionsTab(id) {
  let fleet;
  return {
    render: () => fleet && tables(fleet),
    close: poll(POLL_MS, async () => {
      [fleet] = (await get(url`/_sim/gamelift/fleets?fleet=${id}`)).items;
    }),
  };
}
