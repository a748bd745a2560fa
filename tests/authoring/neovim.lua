-- An author's session in Neovim, on the pack that neovim.test.js makes. Prints what it saw, as JSON.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(90000, condition, 10), 'gave up waiting for ' .. what)
end

local function lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(keys, true, false, true), 'tx', false)
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, 'c') > 0, 'there is no ' .. pattern)
end

-- Opens a floating window by `show`, and returns its text.
local function read_float(show)
  show()
  wait_for('a window', function() return #vim.api.nvim_list_wins() == 2 end)
  local window = vim.api.nvim_list_wins()[2]
  local text = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
  vim.api.nvim_win_close(window, true)
  return table.concat(text, '\n')
end

-- Neovim's own choice among the items at the cursor.
local function complete(prefix)
  local parameters = vim.lsp.util.make_position_params()
  local _, answer = next(vim.lsp.buf_request_sync(0, 'textDocument/completion', parameters, 90000))
  local matches = vim.lsp.util.text_document_completion_list_to_complete_items(answer.result, prefix)
  return vim.tbl_map(function(match) return match.word end, matches)
end

-- Neovim has renamed both of these since 0.7.
local get_clients = vim.lsp.get_clients or vim.lsp.get_active_clients
local function format()
  if vim.lsp.buf.format then return vim.lsp.buf.format({ timeout_ms = 90000 }) end
  return vim.lsp.buf.formatting_sync(nil, 90000)
end

local function session()
  vim.cmd('edit main.bs')
  wait_for('a diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
  local fault = vim.diagnostic.get(0)[1]
  seen.marked = lines()[fault.lnum + 1]:sub(fault.col + 1, fault.end_col)
  seen.message = fault.message

  go_to('rign')
  press('cwring<Esc>')
  wait_for('the diagnostic to go', function() return #vim.diagnostic.get(0) == 0 end)

  -- Another program breaks the imported file, and then mends it.
  local common = vim.fn.readfile('common.bs')
  vim.fn.writefile({ '(oops' }, 'common.bs')
  wait_for('the import to be marked', function() return #vim.diagnostic.get(0) > 0 end)
  vim.fn.writefile(common, 'common.bs')
  wait_for('the mark to go', function() return #vim.diagnostic.get() == 0 end)

  go_to('ring')
  seen.hover = read_float(vim.lsp.buf.hover)
  go_to('burst \\zs3')
  seen.signature = read_float(vim.lsp.buf.signature_help)
  go_to(':m\\zsin')
  seen.keywords = complete(':m')
  go_to("'p\\zse")
  seen.kinds = complete("'p")

  format()
  vim.cmd('silent write')

  go_to('burst')
  vim.lsp.buf.definition()
  wait_for('the jump', function() return vim.fn.expand('%:t') == 'common.bs' end)
  seen.definition = vim.fn.getline('.'):sub(vim.fn.col('.'))
  seen.servers = #get_clients()

  vim.lsp.buf.document_symbol()
  wait_for('the symbols', function() return #vim.fn.getqflist() > 0 end)
  seen.symbols = vim.tbl_map(function(entry) return entry.text end, vim.fn.getqflist())
end

local finished, problem = pcall(session)
if not finished then seen.problem = problem end
io.stdout:write(vim.fn.json_encode(seen), '\n')
vim.cmd('qall!')
