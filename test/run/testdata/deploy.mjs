// Deploys an app with Node's fetch, and visits it with its https module.
import { readFileSync } from "node:fs";
import https from "node:https";

async function call(method, path, body) {
  const headers = { AccessKey: process.env.BUNNYNET_API_KEY, "Content-Type": "application/json" };
  const answer = await fetch(`https://api.bunny.net/mc${path}`, { method, headers, body });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

const { id } = await call("POST", "/apps", readFileSync("app.json"));
await call("PATCH", `/apps/${id}`, JSON.stringify({ name: "renamed" }));
let app;
do app = await call("GET", `/apps/${id}`);
while (app.status !== "active");

const url = `https://${app.containerTemplates[0].endpoints[0].publicHost}`;
https.get(url, (answer) => console.log(app.name, url, answer.resume().statusCode));
