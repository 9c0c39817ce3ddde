// A browser drops letters from a number field without a word, which turns 4k into 4. Empty the field and say why.
document.onkeydown = (event) => {
  const field = event.target;
  if (field.type !== "number" || event.ctrlKey || event.metaKey || event.altKey) return;
  const isLetter = /^[a-df-z]$/i.test(event.key);
  field.setCustomValidity(isLetter ? window.digitsHint : "");
  if (isLetter) {
    event.preventDefault();
    field.select();
    document.execCommand("delete");
    field.reportValidity();
  }
};
