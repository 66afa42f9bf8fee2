// An automatic range of Bokeh 3.10 remembers the extent of every view that has shown it, even of one
// that has left the page. After a page is reopened, its axes could then grow but never shrink.
const range = Bokeh.Models.DataRange1d.prototype
if (!range.forgets_old_views) {
  const {update} = range
  range.forgets_old_views = true
  range.update = function (...given) {
    for (const view of this._plot_bounds.keys()) {
      if (view.is_destroyed || !view.el.isConnected) this._plot_bounds.delete(view)
    }
    update.apply(this, given)
  }
}

export function render() {}
