// How an app will misbehave in production, and what to do about it.

import { h } from "./dom.js";
import { count } from "./format.js";
import { nothing } from "./parts.js";

const toneOf = ({ severity }) => (severity === "error" ? "bad" : "warn");

// tally sums up an app's findings, as links to them.
export const tally = ({ errors, warnings }, href) => [
  errors > 0 && h("a.pill.bad", { href }, count(errors, "error")),
  warnings > 0 && h("a.pill.warn", { href }, count(warnings, "warning")),
];

export const findingList = (findings) =>
  h("ul.card.findings", { still: true, "aria-label": "Findings" }, findings.map((finding) =>
    h("li", { class: toneOf(finding) },
      h("div", h("span.pill", finding.severity), h("code", finding.code), finding.container && h("small", finding.container)),
      h("div", h("p", finding.message), h("p.dim", h("b", "Fix "), finding.fix)))));

export const findingsTab = () => ({
  render: ({ findings }) => findings ? findingList(findings) : h("div.card",
    nothing("Nothing seen so far would break in production. ", h("code", "bunnysim check"), " also tries a rollout and a stop.")),
});
