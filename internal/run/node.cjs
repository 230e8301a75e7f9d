// `bunnysim run` has Node load this first. Node's fetch and https ignore proxy
// variables before 22.21, so connections to production names are led to the
// proxy here, below every client. Certificates are still checked against the name.
"use strict";

const net = require("net");
const { domains, port } = require("./node.json");

const within = (host, domain) => `.${host}`.endsWith(`.${domain}`);
const connect = net.Socket.prototype.connect;

net.Socket.prototype.connect = function (...args) {
  // net.connect passes its arguments as one list, which Node has marked as checked.
  const list = Array.isArray(args[0]) ? args[0] : args;
  const hasOptions = typeof list[0] === "object" && list[0] !== null;
  const host = String(hasOptions ? list[0].host : list[1]).toLowerCase().replace(/\.+$/, "");
  let to;
  if (domains.some((domain) => within(host, domain))) {
    to = { host: "127.0.0.1", port };
  } else if (host.endsWith(".localhost")) {
    to = { host: "127.0.0.1" }; // not every resolver knows these
  }
  if (to) {
    list[0] = { ...(hasOptions ? list[0] : { port: list[0] }), ...to };
    if (!hasOptions) list.splice(1, 1);
  }
  return connect.apply(this, args);
};
