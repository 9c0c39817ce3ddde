// A browser drops letters and commas from a number field without a word, which turns 4k into 4, and 0,01 into 1.
document.onkeydown = (event) => {
  const field = event.target;
  if (field.type !== "number" || event.ctrlKey || event.metaKey || event.altKey) return;
  const isLetter = /^[a-df-z]$/i.test(event.key);
  field.setCustomValidity(isLetter ? window.digitsHint : "");
  if (event.key === "," && !Number.isInteger(Number(field.step))) {
    event.preventDefault();
    document.execCommand("insertText", false, ".");
  } else if (isLetter) {
    event.preventDefault();
    field.select();
    document.execCommand("delete");
    field.reportValidity();
  }
};
