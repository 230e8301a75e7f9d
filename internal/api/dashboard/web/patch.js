// applyPatch returns a value with a JSON Patch (RFC 6902) applied to it, in place where it can.

export function applyPatch(root, operations) {
  const holder = { root };
  for (const { op, path, value } of operations) {
    const names = ["root", ...path.split("/").slice(1).map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~"))];
    const last = names.pop();
    const parent = names.reduce((node, name) => node[name], holder);
    if (Array.isArray(parent) && op === "add") parent.splice(last === "-" ? parent.length : last, 0, value);
    else if (Array.isArray(parent) && op === "remove") parent.splice(last, 1);
    else if (op === "remove") delete parent[last];
    else parent[last] = value;
  }
  return holder.root;
}
