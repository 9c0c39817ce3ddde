// A read-only link with a button that copies it.
export default function ({ data, parentElement }) {
  const row = Object.assign(document.createElement("div"), { className: "copy-box" });
  const field = Object.assign(document.createElement("input"), { value: data.url, readOnly: true, ariaLabel: data.name });
  const button = Object.assign(document.createElement("button"), { textContent: data.copy, ariaLive: "polite" });
  button.onclick = () => {
    field.select();
    // navigator.clipboard does not exist on plain HTTP, which is how a classroom is served.
    if (document.execCommand("copy")) {
      button.textContent = data.copied;
      // Selecting moved the focus to the field. After a refusal it stays there, ready for Ctrl+C.
      button.focus();
    }
  };
  row.append(field, button);
  parentElement.querySelector(".copy-box")?.remove();
  parentElement.append(row);
}
