// The file that waits in a composer, to go with its next message.

import { build } from "./draw.js";

const waiting = new WeakMap();

export const heldFile = (form) => waiting.get(form);

/** With no file, this takes the form's file away. */
export function holdFile(form, file) {
  waiting.set(form, file);
  const remove = ["button", { type: "button", ariaLabel: "Remove the file", onclick: () => holdFile(form) }, "✕"];
  form.querySelector(".held").replaceChildren(...(file ? [file.name, remove].map(build) : []));
}

export function offerAttaching(form) {
  const picker = form.querySelector("[type=file]");
  form.querySelector(".attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    holdFile(form, picker.files[0]);
    picker.value = "";
    form.querySelector("textarea").focus();
  });
}
