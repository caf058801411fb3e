const [CELL_WIDTH, CELL_HEIGHT] = [8.4, 18];

type Style = { fg?: string; bg?: string; bold?: boolean; reverse?: boolean };

function restyle(style: Style, codes: number[]): Style {
  let next = { ...style };
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    if (code === 0) next = {};
    else if (code === 1 || code === 22) next.bold = code === 1;
    else if (code === 7 || code === 27) next.reverse = code === 7;
    else if (code === 39 || code === 49) next[code === 39 ? "fg" : "bg"] = undefined;
    else if (code === 38 || code === 48) {
      const values = codes.splice(0, codes.shift() === 2 ? 3 : 1);
      next[code === 38 ? "fg" : "bg"] = values.length === 3 ? `rgb(${values})` : undefined;
    }
  }
  return next;
}

/** A picture of `Tmux.capture({ colours: true })`, from a program that uses true colour. */
export function toSvg(capture: string, columns: number, { fg = "#e0e2ea", bg = "#14161b" } = {}): string {
  const rows = capture.replace(/\n$/, "").split("\n");
  const shapes: string[] = [];
  let style: Style = {};
  rows.forEach((row, y) => {
    let x = 0;
    // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's escape sequences
    for (const [, codes, text] of row.matchAll(/\x1b\[([\d;:]*)m|\x1b\][^\x1b]*\x1b\\|([^\x1b]+)/g)) {
      if (codes !== undefined) style = restyle(style, codes.split(";").map(Number.parseFloat));
      if (!text) continue;
      const colours = [style.fg ?? fg, style.bg ?? bg];
      const [ink, paper] = style.reverse ? colours.reverse() : colours;
      const at = (cells: number) => (cells * CELL_WIDTH).toFixed(1);
      const width = Bun.stringWidth(text);
      if (paper !== bg)
        shapes.push(
          `<rect x="${at(x)}" y="${y * CELL_HEIGHT}" width="${at(width + 0.05)}" height="${CELL_HEIGHT}" fill="${paper}"/>`,
        );
      for (const { 0: word, index } of text.matchAll(/\S+/g)) {
        const left = at(x + Bun.stringWidth(text.slice(0, index)));
        shapes.push(
          `<text x="${left}" y="${y * CELL_HEIGHT + 14}" fill="${ink}"${style.bold ? ' font-weight="bold"' : ""}>${Bun.escapeHTML(word)}</text>`,
        );
      }
      x += width;
    }
  });
  const size = `width="${Math.ceil(columns * CELL_WIDTH)}" height="${rows.length * CELL_HEIGHT}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="DejaVu Sans Mono, Menlo, monospace" font-size="14">
<title>Neovim with claudecode-nvim</title><rect ${size} fill="${bg}"/>\n${shapes.join("\n")}\n</svg>\n`;
}
