// Storage zones and their files, to read.

import { get, key, url } from "./api.js";
import { h } from "./dom.js";
import { bytes } from "./format.js";
import { poll, repaint } from "./paint.js";
import { nothing, table, time } from "./parts.js";

const POLL_MS = 2000;
const PREVIEW_BYTES = 64 << 10;

// A path is one part of the address, whatever slashes it has. A folder's ends in a slash.
const link = (zone, path, after = "") => url`#/storage/${zone}/${path}/${after}`;

export function storageView(zone, path = "/", after = "") {
  if (!zone) return zonesView();
  return path.endsWith("/") ? folderView(zone, path, after) : fileView(zone, path);
}

// view shows what load returns, and keeps it fresh.
function view(title, heading, load, show) {
  let loaded, problem;
  const refresh = () => load().then((value) => ([loaded, problem] = [value]), (error) => (problem = error.message));
  return {
    title: () => title,
    render: () => h("div", { key: `storage ${title}` }, h("div.heading", heading), problem ? h("div.card", nothing(problem)) : loaded && show(loaded)),
    close: poll(POLL_MS, refresh),
  };
}

const zonesView = () =>
  view("Storage", [h("h1", "Storage"), h("span.dim", "Zones and their files")], () => get("/_sim/storage"), ({ items }) =>
    table(["Zone", "Region", "S3", "Files", "Size"],
      items.map((zone) => [h("a", { href: link(zone.name, "/") }, zone.name), zone.region, zone.s3 ? "Yes" : "No", String(zone.files), bytes(zone.bytes)]),
      "No storage zones. Create one with POST /storagezone, or with Terraform."));

const namesIn = (path) => path.split("/").filter(Boolean);

// trail is a heading that links to each folder above a path.
function trail(zone, path) {
  const names = namesIn(path);
  const above = (name, i) => [h("a", { href: link(zone, `${names.slice(0, i).join("/")}/`) }, name), " / "];
  const all = [zone, ...names];
  return h("h1", all.slice(0, -1).map(above), all.at(-1));
}

const folderView = (zone, path, after) =>
  view(`${zone}/${namesIn(path).join("/")}`, trail(zone, path), () => get(url`/_sim/storage/${zone}/files?path=${path}&after=${after}`), ({ items, next }) => [
    table(["Name", "Type", "Size", "Changed"], items.map((file) => fileRow(zone, file)), "This folder is empty."),
    next && h("p", h("a", { href: link(zone, path, next) }, "Next page")),
  ]);

function fileRow(zone, file) {
  const name = h("a", { href: link(zone, file.path) }, namesIn(file.path).at(-1));
  return file.path.endsWith("/") ? [name, "Folder", "", ""] : [name, file.contentType ?? "", bytes(file.bytes), time(file.changed)];
}

async function fetchFile(zone, path, headers) {
  const response = await fetch(url`/_sim/storage/${zone}/file?path=${path}`, { headers: { AccessKey: key(), ...headers }, cache: "no-store" });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

// preview returns the start of a file, with its text unless it is binary.
async function preview(zone, path) {
  const response = await fetchFile(zone, path, { Range: `bytes=0-${PREVIEW_BYTES - 1}` });
  const text = await response.text();
  const size = Number(response.headers.get("Content-Range")?.split("/")[1] ?? 0);
  return { size, text: text.includes("\0") ? undefined : text };
}

async function download(zone, path) {
  const href = URL.createObjectURL(await (await fetchFile(zone, path)).blob());
  Object.assign(document.createElement("a"), { href, download: namesIn(path).at(-1) }).click();
  URL.revokeObjectURL(href);
}

const fileView = (zone, path) =>
  view(`${zone}/${path}`, trail(zone, path), () => preview(zone, path), ({ size, text }) => [
    h("div.filters",
      h("button", { type: "button", onclick: () => download(zone, path).catch(repaint) }, "Download"),
      h("span.dim", bytes(size), text !== undefined && size > PREVIEW_BYTES && `, of which the first ${bytes(PREVIEW_BYTES)} are shown`)),
    h("div.card", text === undefined ? nothing("This file is not text.") : h("pre", text)),
  ]);
