// The inspector: the latest visits to pull zones, newest first, each with the cache's verdict and its reasons.

import { get, url } from "./api.js";
import { h } from "./dom.js";
import { duration } from "./format.js";
import { repaint } from "./paint.js";
import { Filters, nothing, pill, time } from "./parts.js";

const KEPT = 200;

export function visitsList(zone) {
  let visits = [];
  const filters = new Filters();
  const opened = new WeakSet();

  // load asks for the last known visit again. If that is another now, the server has started counting anew.
  async function load() {
    const last = visits.at(-1);
    const { items } = await get(url`/_sim/cdn/visits?zone=${zone}&after=${last ? last.number - 1 : 0}`);
    const continues = last && items[0]?.requestId === last.requestId;
    visits = (continues ? [...visits, ...items.slice(1)] : items).slice(-KEPT);
  }

  const passes = (visit) =>
    (!filters.values.remarks || visit.notes || visit.status >= 400) &&
    filters.finds(visit.method, visit.url, visit.status, visit.cache, visit.why, visit.pod, visit.rules, visit.notes);

  function row(visit) {
    const toggle = ({ target }) => {
      if (target.open) opened.add(visit);
      repaint();
    };
    return h("li", { key: visit.requestId }, h("details", { ontoggle: toggle }, summary(visit), opened.has(visit) && details(visit)));
  }

  function render() {
    const shown = visits.filter(passes).reverse();
    return [
      h("h2", "Visits"),
      h("div.filters", filters.search("Filter visits"), filters.toggle("remarks", "Only errors and warnings")),
      h("div.card", shown.length === 0
        ? nothing(visits.length > 0 ? "No visit passes the filters." : "Nobody has visited yet.")
        : h("ol.requests.visits", { still: true }, shown.map(row))),
    ];
  }

  return { load, render };
}

const summary = (visit) =>
  h("summary",
    time(visit.time),
    pill(String(visit.status), visit.status >= 400 ? "bad" : "good"),
    h("code.call", h("b", visit.method), " ", visit.url),
    h("small.agent", h("b", visit.cache), visit.pod && ` from pod ${visit.pod}`),
    h("small.took", duration(visit.duration)),
    h("span.cause.dim", visit.why, visit.rules && ` Rules: ${visit.rules.join("; ")}`),
    visit.notes && h("span.cause.warn", visit.notes.map((note) => h("span", note))));

const details = (visit) =>
  h("div.bodies",
    [["From the visitor", visit.fromVisitor], ["To the origin", visit.toOrigin], ["From the origin", visit.fromOrigin], ["To the visitor", visit.toVisitor]]
      .map(([title, headers]) => headers && block(title, headers.map(({ name, value }) => `${name}: ${value}`).join("\n"))),
    visit.key && block("The cache's key", visit.key));

const block = (title, text) => h("div", h("h2", title), h("pre", { tabindex: 0 }, text));
