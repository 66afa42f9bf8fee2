// Every cell is a text field that only the visitor changes. The server adds and removes rows, which
// it knows by their ids, so no answer of its own can overwrite a key that was pressed meanwhile.
const LABELS = ["mark", "sample", "condition"]

export function render({model}) {
  const box = Object.assign(document.createElement("div"), {className: "sheet"})
  box.innerHTML = `<table><thead><tr><th>File<th>Mark<th>Sample<th>Condition<th></thead><tbody></table>`
  const body = box.querySelector("tbody")

  function new_row(track) {
    const row = body.insertRow()
    row.dataset.id = track.id
    row.append(document.createElement("th"))
    for (const name of LABELS) {
      const field = Object.assign(document.createElement("input"), {name, value: track[name]})
      field.setAttribute("aria-label", `${name} of ${track.file}`)
      field.addEventListener("change", () => model.send_msg({id: track.id, label: name, text: field.value}))
      field.addEventListener("keydown", event => {
        const is_last = name === LABELS.at(-1) && event.key === "Tab" && !event.shiftKey
        if (event.key !== "Enter" && !is_last) return
        const next = row.nextElementSibling?.querySelector(`[name=${is_last ? LABELS[0] : name}]`)
        if (!next) return
        event.preventDefault()
        next.focus()
        next.select()
      })
      row.insertCell().append(field)
    }
    const remove = Object.assign(document.createElement("button"), {title: "Remove", textContent: "✕"})
    // The second click of a double click would land on the row that has moved up.
    remove.addEventListener("click", event => event.detail > 1 || model.send_msg({id: track.id}))
    row.insertCell().append(remove)
    return row
  }

  function show() {
    const rows = new Map([...body.rows].map(row => [Number(row.dataset.id), row]))
    for (const track of model.tracks) {
      const row = rows.get(track.id) ?? new_row(track)
      row.cells[0].textContent = track.file
      rows.delete(track.id)
    }
    rows.forEach(row => row.remove())
    box.hidden = !model.tracks.length
  }
  model.on("tracks", show)
  show()
  return box
}
