// The link is put together here, since only the browser knows the address behind a proxy.
export function render({model}) {
  const box = document.createElement("div")
  box.innerHTML = `
    <div class="link">
      <div class="buttons">
        <input readonly aria-label="Link to this page">
        <button class="outlined">Copy</button>
        <label><input type="checkbox"> Include the token</label>
        <button>Close</button>
      </div>
      <p><b role="status"></b> <span></span></p>
    </div>`
  const [field, with_token] = box.querySelectorAll("input")
  const [copy_button, close_button] = box.querySelectorAll("button")
  const [said, notes] = box.querySelectorAll("b, span")

  function show() {
    const {query, token, text = ""} = model.content
    box.hidden = !query
    with_token.parentElement.hidden = !token
    const link = `${location.origin}${location.pathname}?${query}${with_token.checked ? `&${token}` : ""}`
    if (link !== field.value) said.textContent = "Press Copy."
    field.value = link
    const about_token = with_token.checked
      ? " Anyone who has this link can use the server and read its inputs."
      : " Without the token, it opens only for those who have been here before."
    notes.textContent = text + (token ? about_token : "")
  }
  function copy() {
    show()
    field.select()
    // Unlike navigator.clipboard, this works over plain HTTP, as in a classroom.
    said.textContent = document.execCommand("copy") ? "Copied." : "Press Copy."
  }
  copy_button.addEventListener("click", copy)
  with_token.addEventListener("change", copy)
  close_button.addEventListener("click", () => model.send_msg("close"))
  let asked = model.content.asked
  model.on("content", () => {
    if (model.content.asked > asked) copy()
    else show()
    asked = model.content.asked
  })
  show()
  return box
}
