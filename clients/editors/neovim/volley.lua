-- bs scripts in Neovim 0.7 or later. Copy this file to ~/.config/nvim/plugin/.
-- For a game of your own: vim.g.volley_lsp = { 'volley', 'lsp', '--game', '/path/to/game.so' }
local client

vim.api.nvim_create_autocmd({ 'BufRead', 'BufNewFile' }, {
  pattern = '*.bs',
  callback = function()
    vim.bo.filetype = 'bs'
    vim.bo.syntax = 'clojure'
    vim.bo.commentstring = '; %s'
    vim.bo.lisp = true
    vim.bo.omnifunc = 'v:lua.vim.lsp.omnifunc'
    if not (client and vim.lsp.get_client_by_id(client)) then
      local start = vim.lsp.start or vim.lsp.start_client
      client = start({ name = 'volley', cmd = vim.g.volley_lsp or { 'volley', 'lsp' } })
    end
    if client then vim.lsp.buf_attach_client(0, client) end
  end,
})
