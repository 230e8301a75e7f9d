// Small pieces that several views share.

import { url } from "./api.js";
import { h } from "./dom.js";
import { clock, count, sentence } from "./format.js";
import { repaint } from "./paint.js";

const TONES = { active: "good", progressing: "warn", failing: "bad" };

export const logo = h("img", { src: import.meta.resolve("./icon.svg"), alt: "" });

export const toneOf = (phase) => TONES[phase] ?? "quiet";

export const pill = (text, tone = toneOf(text)) => h("span.pill", { class: tone }, sentence(text));

export const appLink = (id) => url`#/apps/${id}`;

export const time = (at) => h("time", { datetime: at, title: new Date(at).toLocaleString() }, clock(at));

export const readiness = ({ ready, desired }) => (ready + desired === 0 ? "No pods" : `${ready} of ${count(desired, "pod")} ready`);

export const nothing = (...text) => h("p.nothing", text);

export function addresses({ stableUrl, urls = [], ports = [] }, most = Infinity) {
  const all = [
    ...[stableUrl, ...urls].filter(Boolean).map((href) => h("li", { key: href }, h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, href))),
    ...ports.map((port) => h("li", h("code", port.address), h("span.dim", ` ${port.networks.join(", ")} → ${port.containerPort}`))),
  ];
  return h("ul.addresses", all.length <= most ? all : [all.slice(0, most - 1), h("li", h("small", `and ${all.length - most + 1} more`))]);
}

export const tabs = (label, links, current) =>
  h("nav.tabs", { "aria-label": label }, links.map(([name, href]) => h("a", { href, "aria-current": name === current && "page" }, name)));

// Filters is the state of a row of controls that narrow a list, and makes those controls.
export class Filters {
  values = {};

  #set = ({ target }) => {
    this.values[target.name] = target.type === "checkbox" ? target.checked : target.value;
    repaint();
  };

  search(label) {
    return h("input", { type: "search", name: "text", placeholder: label, "aria-label": label, oninput: this.#set });
  }

  toggle(name, label) {
    return h("label.toggle", h("input", { type: "checkbox", name, onchange: this.#set }), label);
  }

  // What is chosen stays on offer, even when it is gone.
  choice(name, options) {
    const offered = [...new Set([...options, this.values[name]])].filter(Boolean).sort();
    return h("select", { name, "aria-label": sentence(name), onchange: this.#set },
      h("option", { value: "" }, `All ${name}s`),
      offered.map((value) => h("option", { key: value, value }, value)));
  }

  // finds reports whether the search text is in any of the texts.
  finds(...texts) {
    return !this.values.text || texts.join(" ").toLowerCase().includes(this.values.text.toLowerCase());
  }
}

// once remembers the row that each item of a feed was given, so that a long list costs little to repaint.
export function once(row) {
  const rows = new WeakMap();
  return (item) => rows.get(item) ?? rows.set(item, row(item)).get(item);
}

// table lays out rows of cells under their headings, or says what empty says.
export const table = (headings, rows, empty) =>
  h("div.card.table", rows.length === 0 ? nothing(empty) : h("table",
    h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", { still: true }, rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))))));
