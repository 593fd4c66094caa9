// Building elements. Strings become text nodes, so a column's name is never read as markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** `html.p({class: "hint"}, "text")`. The attributes may be left out, and so may any child that is false. */
const tags = (create) =>
  new Proxy(
    {},
    {
      get:
        (_, tag) =>
        (...rest) =>
          build(create(tag), rest[0]?.constructor === Object ? rest.shift() : {}, rest),
    },
  );

export const html = tags((tag) => document.createElement(tag));
export const svg = tags((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}
