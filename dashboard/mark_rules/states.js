function (cell) {
  // Each state becomes a coloured label. Its [+] or [-] is hidden and not removed, so that a rule
  // which is copied from the table can be pasted into the box.
  const line = document.createElement("div")
  const add = (parent, kind, text) => parent.appendChild(
    Object.assign(document.createElement("span"), {className: kind, textContent: text})
  )
  const states = /("(?:[^"]|"")*"|[^"\[]+)\[([+-])\]( & | -> )?/g
  for (const [, mark, sign, link] of String(cell.getValue() ?? "").matchAll(states)) {
    add(add(line, sign === "+" ? "state high" : "state low", mark), "syntax", `[${sign}]`)
    if (link) add(add(line, link === " & " ? "and" : "then", ""), "syntax", link)
  }
  return line
}
