// What every page shares: the theme chosen in the admin, and buttons that copy or ask first.

document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("adminTheme")) ?? "auto";

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  if (button?.matches("[data-copy]")) {
    getSelection().selectAllChildren(button.previousElementSibling);
    // navigator.clipboard does not exist on a gateway that is served over plain HTTP.
    if (document.execCommand("copy")) button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }
});
