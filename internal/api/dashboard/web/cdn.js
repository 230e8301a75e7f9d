// The pull zones, and what they did with their latest visitors. #/cdn/<zone> narrows both to one zone.

import { call, get, url } from "./api.js";
import { h } from "./dom.js";
import { bytes, count } from "./format.js";
import { report } from "./notices.js";
import { poll } from "./paint.js";
import { appLink, nothing, table } from "./parts.js";
import { server } from "./server.js";
import { visitsList } from "./visits.js";

const POLL_MS = 1000;
// An account can have thousands of zones.
const SHOWN = 50;

export function cdnView(name = "") {
  let zones;
  const visits = visitsList(name);
  const stop = poll(POLL_MS, async () => {
    const all = (await get("/_sim/cdn/zones")).items;
    zones = all.filter((zone) => !name || zone.name === name);
    if (zones.length > 0) await visits.load();
  });

  function render() {
    const [only] = name ? zones ?? [] : [];
    return h("div", { key: `cdn ${name}` },
      h("div.heading", h("h1", name || "CDN"), h("span.dim", "What the pull zones do to visitors. Secrets are masked.")),
      zones?.[0]?.passThrough && h("p.warn", "The server runs with --lenient cdn, so no setting or rule acts, and no visit is kept."),
      zones && table(["Pull zone", "Hostnames", "Origin", "Rules", "Cached", ""], zones.slice(0, SHOWN).map(zoneRow),
        name ? "There is no such pull zone." : "No pull zones yet. Each CDN endpoint of an app gets one."),
      zones?.length > SHOWN && nothing(`and ${zones.length - SHOWN} more`),
      only && details(only),
      zones?.length > 0 && visits.render());
  }

  return { title: () => name || "CDN", render, close: stop };
}

const zoneRow = (zone) => [
  [h("a", { href: url`#/cdn/${zone.name}` }, zone.name), zone.generated && h("span.chip", "generated"),
    zone.warnings?.map((warning) => h("div.warn", warning))],
  zone.hostnames.map((hostname) => h("div", h("code", hostname.name), hostname.forceSsl && h("span.chip", "Force SSL"))),
  originOf(zone.origin),
  String(zone.rules?.length ?? 0),
  `${count(zone.entries, "answer")}, ${bytes(zone.bytes)}`,
  h("button", { onclick: () => purge(zone), "aria-label": `Purge ${zone.name}` }, "Purge"),
];

const purge = (zone) => report(call("POST", url`/_sim/cdn/purge?zone=${zone.id}`), `Purged ${zone.name}.`);

function originOf({ app, storageZoneId, url: address }) {
  if (app) return h("a", { href: appLink(app) }, server.apps.find(({ id }) => id === app)?.name ?? `App ${app}`);
  if (storageZoneId) return `Storage zone ${storageZoneId}`;
  return address ? h("code", address) : "Not emulated";
}

const lines = (texts) => texts.map((text) => h("div", h("code", text)));

const details = ({ rules = [], settings }) => [
  h("h2", "Edge rules"),
  table(["Rule", "When", "Then"], rules.map((rule) => [
    [rule.name, !rule.enabled && h("span.chip", "disabled")],
    [rule.triggers.length > 1 && h("div.dim", `${rule.match} of`), rule.match === "none" && rule.triggers.length === 1 && h("div.dim", "not"), lines(rule.triggers)],
    lines(rule.actions),
  ]), "This zone has no edge rules."),
  h("details", h("summary", "Settings that act"),
    table(["Setting", "Value"], Object.entries(settings).map(([name, value]) => [h("code", name), [value].flat().join(", ")]), "All are off.")),
];
