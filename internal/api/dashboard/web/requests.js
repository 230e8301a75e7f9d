// The journal of calls to the vendors' APIs, newest first, with the reasons for each refusal.

import { h } from "./dom.js";
import { duration } from "./format.js";
import { Feed } from "./live.js";
import { repaint } from "./paint.js";
import { Filters, nothing, pill, time } from "./parts.js";

const KEPT = 300;

const failed = ({ status }) => status === 0 || status >= 400;

// AWS reads by POST, and names the operation in the path.
const writes = ({ method, path }) => method !== "GET" && !/\/operation\/(Describe|Get|List)/.test(path);

export function requestsView() {
  const feed = new Feed("requests", KEPT);
  const filters = new Filters();
  const opened = new WeakSet();

  const passes = (request) =>
    (!filters.values.refused || failed(request)) && (!filters.values.writes || writes(request)) &&
    filters.finds(request.method, request.path, request.status, request.userAgent, request.reasons);

  function row(request) {
    const toggle = ({ target }) => {
      if (target.open) opened.add(request);
      repaint();
    };
    return h("li", { key: `${request.seq} ${request.time}` },
      h("details", { ontoggle: toggle }, summary(request), opened.has(request) && bodies(request)));
  }

  function render() {
    const requests = feed.items.filter(passes).reverse();
    const none = feed.items.length > 0 ? "No request passes the filters." : "No client has called the API yet.";
    return h("div", { key: "requests" },
      h("div.heading", h("h1", "Requests"), h("span.dim", "What clients asked of the API. Secrets and variables' values are masked.")),
      h("div.filters", filters.search("Filter requests"), filters.toggle("refused", "Only refused"), filters.toggle("writes", "Only writes")),
      feed.loaded && h("div.card", requests.length === 0 ? nothing(none) : h("ol.requests", { still: true }, requests.map(row))));
  }

  return { title: () => "Requests", render, close: feed.close };
}

const summary = (request) =>
  h("summary",
    time(request.time),
    pill(String(request.status || "dropped"), failed(request) ? "bad" : "good"),
    h("code.call", h("b", request.method), " ", request.path, request.query && h("span.dim", `?${request.query}`)),
    h("small.agent", { title: request.userAgent }, request.userAgent),
    h("small.took", duration(request.duration)),
    request.fault && h("span.cause.warn", `The injected fault ${request.fault} hit this request.`),
    request.reasons && h("span.cause.bad", request.reasons.map((reason) => h("span", reason))));

const bodies = ({ requestBody, responseBody }) =>
  h("div.bodies", [["Request", requestBody], ["Response", responseBody]].map(([title, body]) =>
    h("div", h("h2", title), body ? h("pre", { tabindex: 0 }, indented(body)) : h("p.dim", "No body"))));

// indented lays out JSON without parsing it, which would round long numbers and drop repeated members.
function indented(body) {
  try {
    JSON.parse(body);
  } catch {
    return body;
  }
  let depth = 0;
  const newline = () => `\n${"  ".repeat(depth)}`;
  return body.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (["{", "[", ","].includes(token)) return token + newline();
    if (["}", "]"].includes(token)) return newline() + token;
    return token === ":" ? ": " : token.trim();
  });
}
