
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const words = (name) => name.replaceAll("_", " ");

// Strings become text nodes, so nothing in the data is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  children.flat().filter((child) => child !== null).forEach((child) => node.append(child));
  return node;
}

function table({ title, side, header, rows, note }) {
  const line = (tag, cells, differs) =>
    element("tr", differs ? { className: "differs", title: "This row differs" } : {}, cells.map((cell) => element(tag, {}, cell)));
  const lines = rows.map(([differs, cells]) => line("td", cells, differs));
  return element("div", { className: `grid ${side ?? ""}` },
    element("table", {}, element("caption", {}, title), rows.length ? line("th", header, false) : null, lines),
    note ? element("p", { className: "quiet" }, note) : null);
}

// The filters and the open case live in the address, so that any view can be linked to.
const address = () => new URLSearchParams(location.hash.slice(1));
const linkTo = (line, ...children) => element("a", { href: `#case=${line}` }, children);
