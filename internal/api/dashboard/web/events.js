// What has happened to one app or to all, newest first.

import { h } from "./dom.js";
import { clock, shortDigests } from "./format.js";
import { Feed } from "./live.js";
import { Filters, appLink, nothing, once, time } from "./parts.js";

const KEPT = 500;

export function eventsView() {
  const tab = eventsTab();
  return {
    title: () => "Events",
    render: () => h("div", { key: "events" }, h("div.heading", h("h1", "Events"), h("span.dim", "What the platform did, and why")), tab.render()),
    close: tab.close,
  };
}

export function eventsTab(id) {
  const feed = new Feed("events", KEPT, id);
  const filters = new Filters();
  const passes = (e) => (!filters.values.warnings || e.warning || e.reason === "Finding") && filters.finds(e.name, e.reason, e.message, e.region, e.pod, e.container);
  return {
    render: () => [
      h("div.filters", filters.search("Filter events"), filters.toggle("warnings", "Only warnings")),
      feed.loaded && eventList(feed.items.filter(passes), id ? row : rowWithApp),
    ],
    close: feed.close,
  };
}

export const eventList = (events, describe = row) =>
  h("div.card", events.length === 0 ? nothing("No events to show.") : h("ol.events", { still: true }, events.toReversed().map(describe)));

const eventRow = (event, app) =>
  h("li", { key: event.id },
    time(event.first),
    app,
    h("span.dot.reason", { class: event.warning || event.reason === "Finding" ? "warn" : "quiet" }, event.reason),
    h("span.message", shortDigests(event.message ?? ""), event.count > 1 && h("span.chip", `×${event.count}, last at ${clock(event.time)}`)),
    h("code.dim", [event.region, event.pod, event.container].filter(Boolean).join(" ")));

const row = once(eventRow);
const rowWithApp = once((event) => eventRow(event, h("a.app", { href: appLink(event.workload.id) }, event.name)));
