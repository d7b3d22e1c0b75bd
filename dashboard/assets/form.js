// A form's controls. Each is built once for its look, and then only updated. Text is only ever set as textContent.
const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

// Moves only what is out of place, since an element that moves loses the focus.
function arrange(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove()
  children.forEach((child, place) => { if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null) })
}

function caption({label, help}) {
  const mark = make("i", {ariaHidden: "true", onclick: (event) => event.preventDefault()})  // a tap shows the help, and no more
  mark.dataset.help = help
  return make("span", {className: "caption"}, label, help ? mark : "")
}

const named = ({label, help}) => ({ariaLabel: label, ariaDescription: help || null})

function textBox(look, send) {
  const input = make("input", {type: "text", autocomplete: "off", spellcheck: false, ...named(look)})
  let typing = false
  const commit = () => {
    if (typing) send(input.value)
    typing = false
  }
  input.oninput = () => { typing = true }
  input.onblur = commit
  input.onkeydown = ({key}) => { if (key === "Enter") commit() }
  return [input, ({text, refused}) => {
    if (!typing && input.value !== text) input.value = text
    input.ariaInvalid = refused ? "true" : null
    input.classList.toggle("long", text.length > 6)
  }]
}

// Each kind gives its element, and the function that shows a state in it.
const KINDS = {
  box(look, send) {
    const [input, show] = textBox(look, send)
    return [make("label", {}, caption(look), input), show]
  },
  slider(look, send) {
    const [box, showText] = textBox(look, send)
    const {min, max, step} = look
    const slider = make("input", {type: "range", min, max, step, ...named(look)})
    slider.oninput = () => send(slider.valueAsNumber, {dragging: true})
    return [make("div", {className: "slider"}, caption(look), slider, box), (state) => {
      showText(state)
      slider.value = state.position
      slider.ariaValueText = state.refused ? null : state.text
    }]
  },
  switch(look, send) {
    const input = make("input", {type: "checkbox", role: "switch", onchange: () => send(input.checked), ...named(look)})
    return [make("label", {className: "switch"}, input, caption(look)), ({on}) => { input.checked = on }]
  },
  menu(look, send) {
    const menu = make("select", {onchange: () => send(menu.value), ...named(look)})
    return [make("label", {}, caption(look), menu), ({chosen}, {options}) => {
      if (menu.listed !== JSON.stringify(options)) menu.replaceChildren(...options.map((label) => new Option(label, label)))
      menu.listed = JSON.stringify(options)
      if (menu.value !== chosen[0]) menu.selectedIndex = options.indexOf(chosen[0])
      menu.title = menu.value
    }]
  },
  choices(look, send) {
    const adder = make("select", named(look))
    const list = make("ul", {className: "chosen"})
    let chosen = [], options = [], drawn
    function draw() {
      if (drawn === (drawn = JSON.stringify([chosen, options]))) return
      const left = options.filter((label) => !chosen.includes(label))
      const prompt = left.length ? "Add…" : options.length ? "All are chosen" : "None to choose from"
      adder.replaceChildren(new Option(prompt, ""), ...left.map((label) => new Option(label, label)))
      list.replaceChildren(...chosen.map((label) => make("li", {}, label, make("button", {
        ariaLabel: `Remove ${label}`,
        onclick: () => { change(chosen.filter((other) => other !== label)); adder.focus() },
      }, "×"))))
    }
    function change(labels) {
      send(chosen = labels)
      draw()
    }
    // An arrow key would add the first option unseen, so it opens the list.
    adder.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow") || !adder.showPicker) return
      event.preventDefault()
      adder.showPicker()
    }
    adder.onchange = () => change([...chosen, adder.value])
    return [make("div", {}, make("label", {}, caption(look), adder), list), (state, now) => {
      [chosen, options] = [state.chosen, now.options]
      draw()
    }]
  },
  button({label, help, quiet}, send) {
    return [make("button", {className: quiet ? "press" : "press main", title: help, onclick: () => send(true)}, label), () => {}]
  },
}

function groupOf({title, folded}) {
  const rows = make("div", {className: "rows", hidden: folded})
  const toggle = make("button", {className: "fold", ariaExpanded: "false"}, title)
  toggle.onclick = () => { toggle.ariaExpanded = String(!(rows.hidden = !rows.hidden)) }
  return make("div", {className: "rows"}, folded ? toggle : title ? make("h2", {}, title) : "", rows)
}

export function render({model}) {
  const components = model.get_child("components")
  const sections = JSON.parse(model.groups).map(groupOf)
  const unused = make("div", {hidden: true})  // a component is rendered only if it has a parent
  const form = make("div", {className: "rows form"}, ...sections, unused)
  const controls = new Map()
  const lastSent = new Map()
  let [sent] = JSON.parse(model.states)
  let taken = sent, held = null, drawing = false

  // While the server is behind, a dragged slider sends only its latest place.
  function send(key, entry, {dragging} = {}) {
    if (drawing) return  // removing a box that has the focus reports a change
    if (held?.key !== key) release()
    held = {key, entry}
    if (!dragging || taken >= sent) release()
  }

  function release() {
    if (!held) return
    lastSent.set(held.key, ++sent)
    model.send_msg(held)
    held = null
  }

  function control(look, state) {
    const {key, options, ...shape} = look
    if (controls.get(key)?.shape !== JSON.stringify(shape)) {
      const [element, show] = KINDS[look.kind](look, (...entry) => send(key, ...entry))
      controls.set(key, {element, show, shape: JSON.stringify(shape)})
      lastSent.delete(key)
    }
    const {element, show} = controls.get(key)
    if (state && !(lastSent.get(key) > taken)) show(state, look)  // or it would undo a later entry
    return element
  }

  function draw() {
    const [count, states] = JSON.parse(model.states)
    if ((taken = count) >= sent) release()
    drawing = true
    JSON.parse(model.groups).forEach(({rows}, index) => {
      sections[index].hidden = !rows.length
      arrange(sections[index].lastChild, rows.map((row) => components[row] ?? control(row, states[row.key])))
    })
    unused.append(...components.filter((component) => !form.contains(component)))
    drawing = false
  }

  form.addEventListener("change", release)
  model.on(["groups", "states"], draw)
  draw()
  return form
}
