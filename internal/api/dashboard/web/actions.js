// An app's buttons, and the forms that two of them open.

import { call, url } from "./api.js";
import { h } from "./dom.js";
import { report } from "./notices.js";
import { repaint } from "./paint.js";
import { VENDOR_APIS } from "./vendors.js";
import { visitorsForm } from "./visitors.js";

export function actions() {
  let open;

  function row(app) {
    const api = VENDOR_APIS.get(app.kind);
    const { stopped } = app.spec;
    const opener = (label, form) => {
      const toggle = ({ target }) => {
        open = open?.label === label ? null : { label, opener: target, render: form(app) };
        repaint();
      };
      return h("button", { onclick: toggle, "aria-expanded": String(open?.label === label) }, label);
    };
    const restart = () => report(call("POST", url`/_sim/apps/${app.id}/restart`), `Restarting ${app.name}.`);
    const rollBack = () => report(call("POST", url`/_sim/apps/${app.id}/rollback`), `Rolling ${app.name} back.`);
    const deploy = () => report(api.deploy(app), `Deploying ${app.name}.`);
    const undeploy = () => report(api.undeploy(app), `Undeploying ${app.name}. Its volumes stay.`);
    return h("div.buttons",
      app.urls && opener("Send visitors", visitorsForm),
      api && opener("Scale", () => scaleForm),
      h("button", { onclick: restart, disabled: stopped }, "Restart"),
      api && h("button", { onclick: rollBack, title: "Go back to the containers as they were before their last change" }, "Roll back"),
      api && app.phase === "failing" && h("button", { onclick: deploy }, "Deploy again"),
      api && h("button", { onclick: stopped ? deploy : undeploy, class: stopped && "primary" }, stopped ? "Deploy" : "Undeploy"));
  }

  function closeOnEscape({ key }) {
    if (key !== "Escape") return;
    open.opener.focus();
    open = null;
    repaint();
  }

  const panel = (app) => open && h("section.card.panel", { key: open.label, "aria-label": open.label, onkeydown: closeOnEscape }, open.render(app));

  return { row, panel };
}

function scaleForm(app) {
  const scale = app.spec.revisions?.at(-1).scale ?? {};
  const field = (name, label) =>
    h("label", label, h("input", { name, type: "number", min: 0, required: true, value: scale[name], focus: name === "min" }));

  function submit(event) {
    event.preventDefault();
    const { min, max } = event.target.elements;
    report(VENDOR_APIS.get(app.kind).scale(app, min.valueAsNumber, max.valueAsNumber), `Scaling ${app.name}.`);
  }

  return h("form", { onsubmit: submit },
    field("min", "Min pods"), field("max", "Max pods"), h("button.primary", "Apply"),
    h("p.dim", "In each region. Between the two, the load decides."));
}
