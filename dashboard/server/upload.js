const CHUNK = 4_000_000

// Files go up in chunks, each after the server has taken the last. It can refuse before any is sent.
export function render({model}) {
  const box = Object.assign(document.createElement("label"), {className: "drop"})
  const text = box.appendChild(document.createElement("span"))
  const input = box.appendChild(Object.assign(document.createElement("input"), {type: "file"}))
  const show = () => { text.textContent = model.label; input.multiple = model.multiple }
  const ask = message => new Promise(answer => { heard = answer; model.send_msg(message) })
  let heard
  model.on("msg:custom", ({is_taken}) => heard?.(is_taken))

  async function send(files) {
    if (!await ask({files: files.map(file => [file.name, file.size])})) return
    for (const [number, file] of files.entries()) {
      for (let at = 0; at < file.size; at += CHUNK) {
        text.textContent = `Uploading ${file.name}: ${Math.round(100 * at / file.size)}%`
        if (!await ask({number, chunk: await file.slice(at, at + CHUNK).arrayBuffer()})) return
      }
    }
    await ask({})
  }
  async function take(chosen) {
    const files = [...chosen].slice(0, model.multiple ? undefined : 1)
    if (input.disabled || !files.length) return
    input.disabled = true
    try { await send(files) } finally { input.disabled = false; input.value = ""; show() }
  }
  input.addEventListener("change", () => take(input.files))
  box.addEventListener("dragover", event => event.preventDefault())
  box.addEventListener("drop", event => { event.preventDefault(); take(event.dataTransfer.files) })
  model.on("label", show)
  model.on("multiple", show)
  show()
  return box
}
