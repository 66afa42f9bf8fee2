// This is the browser's half of the protocol in edits.py. It runs when the control's value changes,
// and when the server sends one.
const state = (data.edits ??= {count: 0, is_showing: false})
if (cb_obj !== data) {
  const [, seen, value] = cb_obj.tags
  if (seen < state.count) return
  state.is_showing = true
  data.setv({[name]: value}, {sync: false})
  state.is_showing = false
} else if (!state.is_showing) {
  data.tags = [++state.count, data[name]]
}
