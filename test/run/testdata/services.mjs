// Uses Storage, Database and the registry by their production names, and prints what each answers.
async function call(method, url, headers, body) {
  const answer = await fetch(url, { method, headers: { "Content-Type": "application/json", ...headers }, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(`${url}: ${await answer.text()}`);
  return answer.json();
}
const api = (method, path, body) => call(method, `https://api.bunny.net${path}`, { AccessKey: process.env.BUNNYNET_API_KEY }, body);

const zone = await api("POST", "/storagezone", { Name: "uploads", Region: "DE" });
const file = `https://storage.bunnycdn.com/${zone.Name}/note.json`;
await call("PUT", file, { AccessKey: zone.Password }, "a file");
console.log(await call("GET", file, { AccessKey: zone.ReadOnlyPassword }));

const databases = "/database/v2/databases";
const { db_id } = await api("POST", databases, { name: "orders", storage_region: "eu-west-1", primary_regions: ["DE"] });
const { db } = await api("GET", `${databases}/${db_id}`);
const { token } = await api("PUT", `${databases}/${db_id}/auth/generate`, { authorization: "full-access" });
const { results } = await call("POST", `${db.url.replace("libsql:", "https:")}v2/pipeline`, { Authorization: `Bearer ${token}` }, {
  requests: [{ type: "execute", stmt: { sql: "SELECT 6 * 7" } }, { type: "close" }],
});
console.log(results[0].response.result.rows[0][0].value);

// Without a login, a registry says how to log in.
console.log((await fetch("https://registry.bunny.net/v2/")).status);
