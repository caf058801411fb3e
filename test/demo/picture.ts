// npm run picture: docs/review.svg, from a real Neovim and the real CLI with a scripted model.
import { join } from "node:path";
import { Claude } from "../support/claude";
import { ScriptedModel } from "../support/model";
import { PLUGIN, Sandbox } from "../support/sandbox";
import { Tmux } from "../support/tmux";
import { provideNeovim } from "../support/toolchain/install";
import { build } from "../support/toolchain/task";
import { toSvg } from "./svg";

const COLUMNS = 120;
const BEFORE = `local M = {}

function M.total(items)
  local sum = 0
  for _, item in ipairs(items) do
    sum = sum + item.price
  end
  return sum
end

function M.receipt(items)
  return "Total: " .. M.total(items)
end

return M
`;
const AFTER = BEFORE.replace("item.price", "item.price * (item.count or 1)").replace(
  `"Total: " .. M.total(items)`,
  `("Total: %.2f"):format(M.total(items))`,
);

await provideNeovim(process.env.NVIM_VERSION);
await build();
await using box = new Sandbox();
const model = new ScriptedModel(box);
const options = Claude.options("acceptEdits --allowedTools Bash");
const init = box.write(
  "../init.lua",
  `vim.opt.rtp:prepend(vim.env.PLUGIN)
  vim.o.termguicolors, vim.o.number, vim.o.laststatus, vim.o.showtabline = true, true, 3, 0
  vim.o.statusline = " %t %= %{v:lua.require'claudecode'.statusline()} "
  require("claudecode").setup(vim.json.decode([[${JSON.stringify(options)}]]))`,
);
model.willEdit(box.write("cart.lua", BEFORE), BEFORE, AFTER);
box.write("README.md", "# Cart\n\nA receipt reads `Total: 3`.\n");
box.write("notes.txt", "Quantities are not counted yet.\n");
box.commit();
const script = [
  "perl -pi -e 's/Total: 3/Total: 3.00/' README.md",
  "rm notes.txt",
  `echo 'assert(require("cart").total({ { price = 2, count = 3 } }) == 6)' > cart_spec.lua`,
];
model.will({ tool: "Bash", input: { command: script.join(" && ") } });
const command = [`PLUGIN=${PLUGIN}`, "COLORTERM=truecolor", box.nvim, "--clean", "-u", init, "cart.lua"];
const tmux = new Tmux(box, command, { columns: COLUMNS, rows: 19 });
await tmux.shows("return M");
tmux.command("ClaudeCode");
await tmux.shows("In cart.lua");
tmux.type("count the quantities, and show cents");
await tmux.shows("cents");
tmux.keys("Enter");
await tmux.shows("5 to review");
await tmux.shows(":ClaudeCodeReview");
tmux.keys("C-\\", "C-n");
tmux.command("ClaudeCodeReview");
await tmux.shows("cart_spec.lua");
tmux.keys("a");
await tmux.shows("1 of 5");
await tmux.shows("sum = sum + item.price ");
await Bun.write(join(PLUGIN, "docs/review.svg"), toSvg(tmux.capture({ colours: true }), COLUMNS));
