"""These scripts draw the cells of the table of findings in the browser. Text stays text."""

from panel.io import JSCode

RULE = JSCode("""function (cell) {
  const text = cell.getValue() ?? "", arrow = text.lastIndexOf(" -> ")
  const box = document.createElement("div"), motifs = document.createElement("span")
  const group = document.createElement("b")
  const left = text.slice(0, arrow), parts = left.split(" & ")
  const are_copies = parts.length > 1 && new Set(parts).size == 1
  motifs.textContent = are_copies ? `${parts.length} × ${parts[0]} ` : `${left} `
  group.textContent = text.slice(arrow + 1)
  group.style.cssText = "display: inline-block; color: var(--mui-palette-primary-main)"
  box.append(motifs, group)
  box.title = text
  return box
}""")
FOLDED = JSCode("""function (cell) {
  const count = cell.getValue(), box = document.createElement("div")
  if (!count) return ""
  const names = document.createElement("div")
  names.textContent = box.title = cell.getData().similar
  names.style.cssText = "opacity: 0.7; font-size: 11.5px; overflow: hidden; text-overflow: ellipsis"
  box.style.cssText = "min-width: 0; line-height: 15px"
  box.append(`${count.toLocaleString("en")} ${count == 1 ? "rule" : "rules"}`, names)
  return box
}""")


def share_bar(colour: str) -> JSCode:
    """Return the script for a share, which it writes above a bar of that length."""
    return JSCode(f"""function (cell) {{
      const percent = (100 * cell.getValue()).toFixed(1) + "%"
      const fill = `linear-gradient(to right, {colour} ${{percent}}, #8882 0)`
      return `<div style="flex: 1; line-height: 17px; text-align: left">${{percent}}<div
        style="height: 6px; border-radius: 2px; background: ${{fill}}"></div></div>`
    }}""")
