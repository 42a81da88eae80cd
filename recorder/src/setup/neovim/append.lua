-- Appends versions of a file to its undo history, in a directory of copies: the versions are the files
-- 1, 2, ..., and the history, if there is one, is the file `history`. The longer history is `result`.
--
-- Histories are read by :edit and written by :write, as the user's are. :rundo and :wundo hash an
-- empty buffer in another way, and would lose the history of an empty file.

local job = vim.fn.json_decode(vim.env.TAKEBACK_JOB)
local uv = vim.uv or vim.loop

local function undo_file(version)
  return "." .. version .. ".un~"
end

-- An empty buffer shows one empty line, as a file of one newline does.
local function lines()
  local all = vim.api.nvim_buf_get_lines(0, 0, -1, true)
  local is_empty = #all == 1 and all[1] == "" and vim.fn.wordcount().bytes == 0
  return is_empty and {} or all
end

-- Opens a version, and gives the number of steps in its history. One that does not match has none.
local function open(version, history)
  vim.cmd("silent %bwipeout!")
  if history then
    assert(uv.fs_copyfile(history, undo_file(version)))
  end
  vim.cmd("silent edit ./" .. version)
  return vim.fn.undotree().seq_last
end

-- Opens the first version that the history ends in. After a save of the user's own, that is a later one.
local function open_start()
  if not uv.fs_stat("history") then
    open(1)
    return 1
  end
  for version = 1, job.versions - 1 do
    if open(version, "history") > 0 then
      return version
    end
  end
end

-- Changes only the lines between those that both ends have in common, as one step that counts as a save.
local function add_step(old, new)
  local head, tail, most = 0, 0, math.min(#old, #new)
  while head < most and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while head + tail < most and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  vim.api.nvim_buf_set_lines(0, head, -1 - tail, true, vim.list_slice(new, head + 1, #new - tail))
  -- Setting this option ends the step.
  vim.cmd("let &undolevels = &undolevels")
  vim.cmd("silent write!")
end

-- Opens the newest version as the user will, and steps back through every text.
local function verify(texts, steps)
  assert(open(job.versions, "result") == steps, "Neovim does not accept the new history")
  for index = #texts - 1, 1, -1 do
    vim.cmd("silent undo")
    assert(vim.deep_equal(lines(), texts[index]), "the new history does not lead to the old text")
  end
end

local function append()
  vim.cmd("set nomodeline nowritebackup nofsync undofile undodir=. undolevels=100000")
  for option, value in pairs(job.decoding) do
    vim.o[option] = value
  end
  local versions = {}
  for version = 1, job.versions do
    open(version)
    versions[version] = lines()
  end
  local start = open_start()
  if not start then
    return "untouched"
  end
  -- The new text may not fit the old encoding. A history holds decoded lines, so any will do.
  vim.cmd("setlocal noreadonly fileencoding=utf-8")
  local texts, steps = { versions[start] }, vim.fn.undotree().seq_last
  for version = start + 1, job.versions do
    if not vim.deep_equal(texts[#texts], versions[version]) then
      add_step(texts[#texts], versions[version])
      table.insert(texts, versions[version])
    end
  end
  if #texts == 1 then
    return "untouched"
  end
  assert(uv.fs_rename(undo_file(start), "result"))
  verify(texts, steps + #texts - 1)
  return "appended"
end

local succeeded, answer = pcall(append)
answer = succeeded and answer or { failed = tostring(answer) }
vim.fn.writefile({ vim.fn.json_encode(answer) }, vim.env.TAKEBACK_ANSWER)
