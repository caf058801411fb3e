---Finds the release that was built from these sources, downloads it and verifies it.
local executable = require("claudecode.binary.executable")
local files = require("claudecode.util.files")
local paths = require("claudecode.util.paths")
local system = require("claudecode.binary.install.system")

local M = {}

local LIST = "SHA256SUMS"
local STALL_S = 30
local DOWNLOAD_S = 1800
local PROGRESS_MS = 3000

---@param remote string
---@param version string
---@return string? url Nil for a remote on this machine.
function M.url_for(remote, version)
  local scheme, host, path = remote:match("^([%w+]+)://([^/]+)/(.+)$")
  if not remote:find("://", 1, true) then
    -- As in git@host:owner/name. One letter before the colon is a Windows drive.
    host, path = remote:match("^([^/\\:][^/\\:]+):/?(.+)$")
  end
  if not host or scheme == "file" then
    return nil
  end
  host = host:gsub("^.*@", "")
  if scheme ~= "http" and scheme ~= "https" then
    scheme, host = "https", host:gsub(":%d+$", "")
  end
  path = path:gsub("/+$", ""):gsub("%.git$", "")
  return ("%s://%s/%s/releases/download/v%s"):format(scheme, host, path, version)
end

---@param version string
---@return string url Of the folder that holds the release's files.
local function locate(version)
  local given = vim.env.CLAUDECODE_NVIM_RELEASE_URL
  if given and given ~= "" then
    return (given:gsub("/+$", ""))
  end
  -- Without a .git of its own, git would answer for whatever repository lies above the plugin.
  local query =
    { "git", "--git-dir", paths.root .. "/.git", "config", "--local", "--get-regexp", [[^remote\..*\.url$]] }
  local remotes = system.run(query) or ""
  local remote = remotes:match("remote%.origin%.url ([^\n]+)") or remotes:match("%.url ([^\n]+)")
  local url = remote and M.url_for(remote, version)
  if not url then
    system.fail("the plugin has no git remote on a server. Set CLAUDECODE_NVIM_RELEASE_URL to a release's address.")
  end
  return url --[[@as string]]
end

---@param text string
---@return string
local function without_password(text)
  return (text:gsub("://[^/%s]*@", "://"))
end

---@param file string
---@return fun(): string? watch Shows progress, and gives up on a download that has stopped.
local function watcher(file)
  local stall_s = tonumber(vim.env.CLAUDECODE_NVIM_DOWNLOAD_TIMEOUT or "") or STALL_S
  local size, grew, shown = 0, vim.uv.now(), vim.uv.now()
  return function()
    local now, stat = vim.uv.now(), vim.uv.fs_stat(file)
    if stat and stat.size > size then
      size, grew = stat.size, now
    end
    if size > 0 and now - shown > PROGRESS_MS then
      shown = now
      system.progress("downloaded %.0f MB", size / 1e6)
    end
    return now - grew > stall_s * 1000 and ("nothing arrived for %s s"):format(stall_s) or nil
  end
end

---@param url string
---@param file string
local function download(url, file)
  local command
  if system.which("curl") then
    command = { "curl", "--fail", "--silent", "--show-error", "--location", "--globoff", "-o", file, "--url", url }
  elseif system.which("wget") then
    command = { "wget", "-q", "-O", file, "--", url }
  else
    system.fail("there is nothing to download with. Install curl or wget.")
  end
  local ok, problem = system.run(command, { timeout_s = DOWNLOAD_S, watch = watcher(file) })
  if not ok then
    local text = "could not download %s (%s). Check the network, and that this version has been released."
    system.fail("%s", without_password(text:format(url, problem)))
  end
end

---Neovim's own sha256() takes no NUL bytes before 0.12.
---@param folder string
---@param name string
---@return string
local function sha256(folder, name)
  for _, command in ipairs({
    { "sha256sum", name },
    { "shasum", "-a", "256", name },
    { "openssl", "dgst", "-sha256", name },
    { "certutil", "-hashfile", name, "SHA256" },
  }) do
    local digest = (system.run(command, { cwd = folder }) or ""):match(("%x"):rep(64))
    if digest then
      return digest:lower()
    end
  end
  error("there is nothing to verify the download with. Install sha256sum, shasum or openssl.", 0)
end

---@param work string An empty folder.
---@param wanted claudecode.Wanted
---@return string binary Inside `work`.
function M.fetch(work, wanted)
  local base, target = locate(wanted.version), system.target()
  local name = ("claudecode-nvim-%s-%s-%s.tar.gz"):format(wanted.version, wanted.hash, target)
  system.progress("looking for release %s", wanted.version)
  download(base .. "/" .. LIST, work .. "/" .. LIST)
  local list = files.read(work .. "/" .. LIST) or ""
  local expected = list:match("(%x+) [ *]" .. vim.pesc(name))
  if not expected and list:find(wanted.hash, 1, true) then
    system.fail("the release has no binary for %s.", target)
  elseif not expected then
    local text = 'the release at %s was not built from these sources. Check out its tag (lazy.nvim: version = "*").'
    system.fail(text, without_password(base))
  end

  system.progress("downloading %s for %s", wanted.version, target)
  download(base .. "/" .. name, work .. "/archive.tar.gz")
  if sha256(work, "archive.tar.gz") ~= expected:lower() then
    system.fail("%s has the wrong checksum, and was thrown away. Try again, or from another network.", name)
  end
  local binary = vim.fs.basename(executable.installed_path())
  local ok, problem = system.run({ "tar", "-xzof", "archive.tar.gz", binary }, { cwd = work, timeout_s = 300 })
  if not ok then
    system.fail("could not unpack %s (%s). Check the free disk space, and that tar and gzip are there.", name, problem)
  end
  return work .. "/" .. binary
end

return M
