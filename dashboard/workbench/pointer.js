// Marks the card whose tag is `model.card`, and brings it into view below the lesson's own text.
export function render({model, view}) {
  let ring, timer
  const clear = () => { clearInterval(timer); ring?.cancel() }
  function point() {
    clear()
    let last_height
    // The card may be in a tab that is still being built, and it grows as its plots arrive.
    timer = setInterval(() => {
      const card = [...view.parent.views.all_views()].find(each => each.model.tags?.includes(model.card))?.el
      const height = card?.offsetHeight, is_settled = height && height === last_height
      last_height = height
      if (!is_settled) return
      clearInterval(timer)
      const text = view.parent.child_views[0].el
      card.style.scrollMargin = `${text.offsetHeight + 16}px 0 16px`
      card.scrollIntoView({block: "nearest", behavior: "smooth"})
      ring = card.animate({boxShadow: ["none", "0 0 0 3px #e69f00"]}, {duration: 400, fill: "forwards"})
    }, 200)
    if (!model.card) clear()
  }
  model.on(["card", "step"], point)
  model.on("remove", clear)
  point()
}
