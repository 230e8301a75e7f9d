// The sections in the bar at the top. The one at #/path/a/b is made by view("a", "b"),
// which returns {title(), render(), close()}.

import { appView } from "./app.js";
import { appsView } from "./apps.js";
import { cdnView } from "./cdn.js";
import { databasesView } from "./databases.js";
import { eventsView } from "./events.js";
import { gamesView } from "./games.js";
import { requestsView } from "./requests.js";
import { storageView } from "./storage.js";

export const SECTIONS = [
  { name: "Apps", path: "apps", view: (id, tab) => (id ? appView(id, tab) : appsView()) },
  { name: "CDN", path: "cdn", view: cdnView },
  { name: "Storage", path: "storage", view: storageView },
  { name: "Databases", path: "databases", view: databasesView },
  { name: "Games", path: "games", view: gamesView },
  { name: "Events", path: "events", view: eventsView },
  { name: "Requests", path: "requests", view: requestsView },
];
