// The open form.

import { build, changed } from "./draw.js";

const $ = (id) => document.getElementById(id);
const controls = () => [...$("modal-body").querySelectorAll("[name]")];
let shownId;

export const modalValues = () => Object.fromEntries(controls().map(({ name, value }) => [name, value]));

export function drawModal(modal) {
  if (!changed($("modal"), modal)) return;
  // When the bot redraws a form, Slack keeps what was typed in the fields that are still there.
  const typed = new Map(modal?.id === shownId ? Object.entries(modalValues()) : []);
  shownId = modal?.id;
  $("modal-body").replaceChildren(...(modal?.body ?? []).map(build));
  if (!modal) return $("modal").close();
  for (const control of controls()) control.value = typed.get(control.name) ?? control.value;
  $("modal-title").textContent = modal.title;
  $("modal-close").textContent = modal.close;
  $("modal-submit").textContent = modal.submit;
  $("modal-submit").hidden = !modal.submit;
  if (!$("modal").open) $("modal").showModal();
  $("modal-title").focus();
  $("modal-body").scrollTo(0, 0);
}

export function showErrors(errors) {
  for (const control of controls()) {
    control.parentElement.querySelector(".error").textContent = errors[control.name] ?? "";
  }
  const first = controls().find((control) => errors[control.name]);
  first?.focus();
  first?.parentElement.scrollIntoView({ block: "nearest" });
}
