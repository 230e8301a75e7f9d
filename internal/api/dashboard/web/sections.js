// The sections in the bar at the top. The one at #/path/a/b is made by view("a", "b"),
// which returns {title(), render(), close()}.

import { appView } from "./app.js";
import { appsView } from "./apps.js";
import { eventsView } from "./events.js";
import { requestsView } from "./requests.js";

export const SECTIONS = [
  { name: "Apps", path: "apps", view: (id, tab) => (id ? appView(id, tab) : appsView()) },
  { name: "Events", path: "events", view: eventsView },
  { name: "Requests", path: "requests", view: requestsView },
];
