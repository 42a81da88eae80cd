-- Runs after the user's config, and tells how that has Neovim keep undo files.
local settings = {
  undofile = vim.go.undofile,
  undodir = vim.go.undodir,
  decoding = { fileencodings = vim.go.fileencodings, fileformats = vim.go.fileformats },
}
vim.fn.writefile({ vim.fn.json_encode(settings) }, vim.env.TAKEBACK_ANSWER)
