// The list of apps, or what to do while there is none.

import { hasSession } from "./api.js";
import { h } from "./dom.js";
import { tally } from "./findings.js";
import { count, sentence } from "./format.js";
import { addresses, appLink, logo, pill, readiness, toneOf } from "./parts.js";
import { podState } from "./pods.js";
import { server } from "./server.js";

export const appsView = () => ({
  title: () => "Apps",
  render: () => h("div", { key: "apps" }, server.apps.length === 0 ? welcome() : [
    h("div.heading", h("h1", "Apps"), h("span.dim", `${server.apps.filter((app) => app.phase === "active").length} of ${server.apps.length} active`)),
    h("ul.card.apps", server.apps.map(row)),
  ]),
});

const row = (app) =>
  h("li", { key: app.id },
    h("div", h("a.name", { href: appLink(app.id) }, app.name), h("small", app.kind)),
    h("div.chips", pill(app.phase), tally(app, `${appLink(app.id)}/findings`)),
    h("div",
      h("div.squares", { "aria-hidden": "true" }, app.status.pods?.map((pod) => h("i", { key: pod.id, class: podState(pod).tone }))),
      h("small", readiness(app), app.restarts > 0 && ` · ${count(app.restarts, "restart")}`)),
    h("div.chips", app.regions?.map((region) => h("span.chip", region))),
    addresses(app, 2),
    app.message && app.phase !== "inactive" && h("p.cause", { class: toneOf(app.phase) }, sentence(app.message)));

function welcome() {
  const key = hasSession() ? "<key>" : "local";
  const way = (title, text, commands) => h("li.card", h("h2", title), h("p.dim", text), h("pre", commands));
  return h("div.welcome", { key: "welcome" },
    logo,
    h("h1", "No apps yet"),
    h("p.dim", "Deploy one, and it appears here at once."),
    h("ul",
      way("Deploy an app file", "In a folder with a bunny.jsonc or bunny.json:",
        `bunnysim up --url ${location.origin}${hasSession() ? ` --access-key ${key}` : ""}`),
      way("Use your own client", "Point Terraform or the bunny CLI at this server:",
        `export BUNNYNET_API_URL=${location.origin}\nexport BUNNYNET_API_KEY=${key}`),
      way("Look around first", "A built-in app in three regions, on a server and dashboard of its own:", "bunnysim demo")));
}
