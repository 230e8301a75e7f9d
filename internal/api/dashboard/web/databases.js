// The account's databases, and the rows of their tables, to read.

import { get, url } from "./api.js";
import { h } from "./dom.js";
import { bytes } from "./format.js";
import { poll } from "./paint.js";
import { nothing, table, tabs } from "./parts.js";

const POLL_MS = 2000;
const PAGE = 50;

export const databasesView = (id, name, page) => (id ? databaseView(id, name, Math.max(1, parseInt(page, 10) || 1)) : listView());

function listView() {
  let databases;
  const row = (db) => [h("a", { href: url`#/databases/${db.id}` }, db.name), h("code", db.url), bytes(db.bytes)];
  return {
    title: () => "Databases",
    render: () =>
      h("div", { key: "databases" },
        h("div.heading", h("h1", "Databases")),
        databases && table(["Name", "URL", "Size"], databases.map(row), "No databases yet.")),
    close: poll(POLL_MS, async () => {
      databases = (await get("/_sim/databases")).items;
    }),
  };
}

function databaseView(id, name, page) {
  let title = id;
  let tables, shown, content, problem;
  const link = (to, number = 1) => url`#/databases/${id}/${to}/${number}`;

  async function load() {
    title = (await get("/_sim/databases")).items.find((db) => db.id === id)?.name ?? id;
    tables = (await get(url`/_sim/databases/${id}/tables`)).items;
    shown = tables.find((t) => t.name === name) ?? tables[0];
    content = shown && await get(url`/_sim/databases/${id}/rows?table=${shown.name}&offset=${(page - 1) * PAGE}&limit=${PAGE}`);
  }

  const rows = () => [
    table(content.columns, content.rows.map((cells) => cells.map((cell) => cell ?? h("span.dim", "NULL"))), "No rows."),
    h("p",
      page > 1 && [h("a", { href: link(shown.name, page - 1) }, "Previous"), " "],
      content.more && h("a", { href: link(shown.name, page + 1) }, "Next")),
    h("p", h("code.dim", shown.sql)),
  ];

  return {
    title: () => title,
    render: () =>
      h("div", { key: id },
        h("div.heading", h("h1", title), h("code.dim", id)),
        tables?.length === 0 && nothing("No tables yet."),
        shown && tabs("Tables", tables.map((t) => [t.name, link(t.name)]), shown.name),
        problem ? nothing(problem) : content && rows()),
    close: poll(POLL_MS, async () => {
      problem = await load().catch((error) => error.message);
    }),
  };
}
