import { join } from "node:path";
import type { Editor } from "./editor";
import { PLUGIN } from "./sandbox";

/** Starts pyright for Python files, as a user's config would. */
export function usePyright(editor: Editor): Promise<void> {
  return editor.lua(
    `local program, root = ..., vim.fn.getcwd()
    vim.api.nvim_create_autocmd("FileType", { pattern = "python", callback = function()
      vim.lsp.start({ name = "pyright", cmd = { program, "--stdio" }, root_dir = root, settings = { python = { analysis = {
        diagnosticMode = "openFilesOnly" } } } })
    end })`,
    join(PLUGIN, "node_modules/.bin/pyright-langserver"),
  );
}

/**
 * Starts a server inside Neovim for text files. `body` is Lua that may set `capabilities`, `answers[method]`
 * (a function of the params) and `on_text(uri, text)`, and may call `publish(uri, diagnostics)`.
 */
export function useScriptedServer(editor: Editor, body: string): Promise<void> {
  return editor.lua(`local function serve(dispatch)
      local capabilities, answers, on_text = {}, {}, function() end
      local function publish(uri, diagnostics)
        dispatch.notification("textDocument/publishDiagnostics", { uri = uri, diagnostics = diagnostics })
      end
      ${body}
      capabilities.textDocumentSync = 1
      answers.initialize = function() return { capabilities = capabilities } end
      local id = 0
      return {
        request = function(method, params, reply)
          id = id + 1
          if answers[method] then vim.schedule(function() reply(nil, answers[method](params)) end) end
          return true, id
        end,
        notify = function(method, params)
          local change = method == "textDocument/didOpen" and params.textDocument
            or method == "textDocument/didChange" and params.contentChanges[1]
          if change then vim.schedule(function() on_text(params.textDocument.uri, change.text) end) end
          return true
        end,
        is_closing = function() return false end,
        terminate = function() end,
      }
    end
    vim.api.nvim_create_autocmd("FileType", { pattern = "text", callback = function()
      vim.lsp.start({ name = "scripted", cmd = serve, root_dir = vim.fn.getcwd() })
    end })`);
}

/** The names of the loaded buffers of files, and every window's buffer. */
export function footprint(editor: Editor): Promise<unknown> {
  return editor.lua(`local loaded = vim.tbl_filter(function(buf)
      return vim.bo[buf].buftype == "" and (vim.api.nvim_buf_is_loaded(buf) or vim.bo[buf].buflisted)
    end, vim.api.nvim_list_bufs())
    return { vim.tbl_map(vim.api.nvim_buf_get_name, loaded), vim.tbl_map(vim.api.nvim_win_get_buf, vim.api.nvim_list_wins()) }`);
}
