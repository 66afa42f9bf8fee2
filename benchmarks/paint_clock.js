// Times a key press to the frame after the last thing that it draws, on any page.
window.paintClock = {pressed: 0, painted: 0, answered: 0, waiting: false}
{
  const clock = window.paintClock
  const drew = () => {
    if (!clock.waiting) {
      clock.waiting = true
      requestAnimationFrame(() => setTimeout(() => {
        clock.waiting = false
        clock.painted = performance.now()
      }))
    }
  }
  const watch = (owner, name) => {
    const original = owner[name]
    owner[name] = function (...args) { drew(); return original.apply(this, args) }
  }
  watch(CanvasRenderingContext2D.prototype, "clearRect")
  watch(Node.prototype, "appendChild")
  const markup = Object.getOwnPropertyDescriptor(Element.prototype, "innerHTML")
  Object.defineProperty(Element.prototype, "innerHTML", {
    ...markup, set(value) { drew(); markup.set.call(this, value) },
  })
  const isKeeping = message => /"attr": ?"(work|query)"/.test(message) // it draws nothing
  const Socket = WebSocket
  window.WebSocket = class extends Socket {
    constructor(...args) {
      super(...args)
      this.addEventListener("message", event => {
        if (typeof event.data === "string" && /^{"events"/.test(event.data) && !isKeeping(event.data)) {
          clock.answered = performance.now()
        }
      })
    }
  }
  addEventListener("keydown", () => { clock.pressed = performance.now() }, true)
  clock.isQuiet = () => Math.min(clock.answered, clock.painted) > clock.pressed && !clock.waiting
    && performance.now() - Math.max(clock.answered, clock.painted) > 600
}
