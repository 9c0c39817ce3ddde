export default function ({ parentElement, data, setTriggerValue }) {
  const strip = parentElement.querySelector(".tokens") ?? parentElement.appendChild(document.createElement("div"));
  strip.className = "tokens";
  strip.tabIndex = 0;
  strip.replaceChildren(...data.labels.map((label, index) => {
    const token = document.createElement("span");
    token.textContent = label;
    token.style.background = data.shades[index];
    token.classList.toggle("chosen", index === data.chosen);
    token.onclick = () => setTriggerValue("pick", index);
    return token;
  }));
}
