// One app: its heading and buttons, and the open tab. A tab is {render(app), close}.

import { actions } from "./actions.js";
import { charts } from "./charts.js";
import { configurationTab } from "./configuration.js";
import { h } from "./dom.js";
import { eventList, eventsTab } from "./events.js";
import { findingList, findingsTab, tally } from "./findings.js";
import { sentence } from "./format.js";
import { sessionsTab } from "./games.js";
import { Feed } from "./live.js";
import { logsTab } from "./logs.js";
import { addresses, appLink, nothing, pill, readiness, tabs, toneOf } from "./parts.js";
import { pods } from "./pods.js";
import { server } from "./server.js";

const TABS = new Map([["overview", overviewTab], ["sessions", sessionsTab], ["findings", findingsTab], ["logs", logsTab], ["events", eventsTab], ["configuration", configurationTab]]);
const LATEST_EVENTS = 6;

export function appView(id, wanted) {
  const name = TABS.has(wanted) ? wanted : "overview";
  const find = () => server.apps?.find((app) => app.id === id);
  const buttons = actions();
  let tab;

  function render() {
    const app = find();
    if (!app) {
      close();
      return nothing("This app is not on the server. ", h("a", { href: "#/" }, "See all apps"));
    }
    tab ??= TABS.get(name)(id);
    return h("div", { key: id },
      h("div.heading", h("h1", { focus: true, tabindex: -1 }, app.name), pill(app.phase), tally(app, `${appLink(id)}/findings`), buttons.row(app)),
      h("div.facts", addresses(app), h("span.dim", readiness(app)), h("span.dim", app.kind), h("code.dim", app.id)),
      buttons.panel(app),
      h("div.tabline",
        tabs("App", [...TABS.keys()].filter((each) => each !== "sessions" || app.kind === "gamelift").map((each) => [sentence(each), `${appLink(id)}/${each}`]), sentence(name)),
        h("p.why", { class: toneOf(app.phase), title: app.message }, sentence(app.message))),
      h("div", { key: name }, tab.render(app)));
  }

  function close() {
    tab?.close?.();
    tab = null;
  }

  return { title: () => find()?.name ?? "App", render, close };
}

function overviewTab(id) {
  const usage = charts(id);
  const events = new Feed("events", LATEST_EVENTS, id);
  return {
    render: (app) => [
      app.errors > 0 && findingList(app.findings.filter(({ severity }) => severity === "error")),
      usage.render(),
      pods(app),
      h("div.subheading", h("h2", "Latest events"), h("a", { href: `${appLink(id)}/events` }, "All events")),
      events.loaded && eventList(events.items),
    ],
    close() {
      usage.close();
      events.close();
    },
  };
}
