---A Neovim that still runs version 0.5.0 starts this file with `nvim -l` to install the binary after an update.
dofile(vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h") .. "/binary/install/main.lua")
