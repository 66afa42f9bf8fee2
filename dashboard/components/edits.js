// This is the browser's half of the protocol in edits.py. It runs when the control's value changes,
// and when the server sends one.
const state = (data.edits ??= {count: 0, n_shown: 0})
if (cb_obj !== data) {
  const [, seen, value] = cb_obj.tags
  if (seen < state.count) return
  // Bokeh runs this script later, not during the change, so each change made here is counted.
  const changed = data.properties[name].change, note = () => state.n_shown++
  changed.connect(note)
  data.setv({[name]: value}, {sync: false})
  changed.disconnect(note)
} else if (state.n_shown > 0) {
  state.n_shown--
} else {
  data.tags = [++state.count, data[name]]
}
