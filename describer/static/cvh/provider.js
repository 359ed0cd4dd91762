// A price that was filled in belongs to one model at one URL. When either changes, saving looks it up again.

document.addEventListener("input", ({ target }) => {
  if (target.name?.endsWith("_price")) target.dataset.typed = "yes";
  if (!["model", "base_url"].includes(target.name)) return;
  for (const price of target.form.querySelectorAll("[name$=_price]:not([data-typed])")) {
    const staysFree = price.value === "0" && target.name === "model";
    if (!staysFree) price.value = "";
  }
});
