export function render({model}) {
  const box = document.createElement("div")
  const buttons = () => [...box.querySelectorAll("[data-action]")]
  // A button that is replaced while it is held down never gets its click, so new markup waits.
  let is_pressed = false, shown
  box.addEventListener("pointerdown", () => {
    is_pressed = true
    const ended = new AbortController()
    const release = () => {
      ended.abort()
      setTimeout(() => { is_pressed = false; show() })
    }
    for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
      addEventListener(name, release, {capture: true, signal: ended.signal})
    }
  })
  const show = () => {
    if (is_pressed || shown === model.html) return
    shown = model.html
    const focused = buttons().find(each => each.matches(":focus"))?.dataset.action
    box.innerHTML = model.html
    buttons().find(each => each.dataset.action === focused)?.focus()
  }
  box.addEventListener("click", event => {
    const button = event.target.closest("[data-action]")
    if (!button) return
    if (button.matches(".downloads > *")) button.setAttribute("aria-busy", true)
    model.send_msg(button.dataset.action)
  })
  model.on("html", show)
  model.on("msg:custom", ({name, content}) => {
    buttons().forEach(each => each.removeAttribute("aria-busy"))
    if (!name) return
    const href = URL.createObjectURL(new Blob([content]))
    Object.assign(document.createElement("a"), {href, download: name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  })
  show()
  return box
}
