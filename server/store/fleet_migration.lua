-- Moves the keys of Volley 0.1.0 into the tables of fleet.lua, some at a time.
--
-- ARGV is a cursor of SCAN, and the answer is the next one, or "done". Each key moves and goes in one
-- step, so servers may do this side by side, or die at any point. KEYS are the tables. The other keys
-- cannot be declared, since they are found here and lie in many slots; 0.1.0 declared none either, so
-- any Redis that has them allows that. After volley:1: they are:
--
--     {m:NAME}                    the instance that has the name
--     {m:NAME}:tokens             hash: token id -> its use
--     {m:NAME}:INSTANCE           hash: owner, fence, size, seats (its record), keyframe, summary...
--     {m:NAME}:INSTANCE:journal   stream: the replay's bytes
--     owed:SERVER, inherited:SERVER   hash: webhook id -> its time and body
--     results                     stream, whose ids are the cursors
--     replays:FILE                the key of its journal
--     bundles:NAME                hash: file -> bytes
--     leases, servers, owned:SERVER, matches, replays, bundles   what can be derived from the others
local OLD_PREFIX = 'volley:1:'
local OLD_LEASES = OLD_PREFIX .. 'leases' -- It goes last, and so says that there is work left.
local LEDGER, EXPIRIES, _, MATCHES, WEBHOOKS, _, INDEX, _, FINISHED, OLD_LOG = unpack(KEYS, 1, 10)
local PREFIX = string.sub(LEDGER, 1, -#'ledger' - 1)
local TOKEN_KEPT_AFTER_EXPIRY_S = 6 * 3600
local KEYS_PER_STEP, RESULTS_PER_STEP = 50, 1000

local call = redis.call

-- A script whose first write frees memory may go on in a Redis that is full.
call('HDEL', LEDGER, '')

---@param old_key string
---@param key string
local function copy_expiry(old_key, key)
  local left_s = call('TTL', old_key)
  if left_s >= 0 then call('EXPIRE', key, left_s) end
end

---@param old_key string
---@param entry string
local function list_file(old_key, entry)
  local left_s = call('TTL', old_key)
  call('ZADD', INDEX, 0, entry)
  if left_s >= 0 then call('ZADD', FINISHED, call('TIME')[1] + left_s, entry) end
end

local function move_tokens(key)
  for _, use in ipairs(call('HVALS', key)) do
    local id, expiry = string.match(use, '(%x+) (%d+)')
    call('HSET', LEDGER, 't:' .. id, use)
    call('ZADD', EXPIRIES, string.format('%.0f', expiry + TOKEN_KEPT_AFTER_EXPIRY_S), 't:' .. id)
  end
end

-- A match that has ended lives on in its result.
local function move_match(key, name, instance)
  local owner, fence, size, file, over, must_end, record, summary, keyframe = unpack(call('HMGET',
    key, 'owner', 'fence', 'size', 'file', 'over', 'must_end', 'seats', 'summary', 'keyframe'))
  if over or not owner then return end
  local id = instance .. name
  fence = tonumber(fence)
  call('HSET', MATCHES, 'r:' .. id, record or '', 's:' .. id, summary or '', 'm:' .. id,
    cmsgpack.pack(owner, fence, fence, fence, tonumber(size) or 0, file or '', false,
      must_end and 1 or 0, 0, ''))
  call('HSETNX', MATCHES, 'n:' .. name, instance)
  if keyframe then call('SET', PREFIX .. 'keyframe:' .. instance, keyframe) end
end

local function move_journal(key, instance)
  local journal = PREFIX .. 'journal:' .. instance
  call('DEL', journal) -- An earlier step may have failed part way.
  for _, entry in ipairs(call('XRANGE', key, '-', '+')) do call('RPUSH', journal, entry[2][2]) end
  copy_expiry(key, journal)
end

local function move_replay(key, file)
  list_file(key, 'replays:' .. file .. ' ' .. string.match(call('GET', key), ':(%x+):journal$'))
end

local function move_bundle(key, name)
  call('HSET', PREFIX .. 'bundle:' .. name, unpack(call('HGETALL', key)))
  copy_expiry(key, PREFIX .. 'bundle:' .. name)
  list_file(key, 'bundles:' .. name .. ' ')
end

local function move_webhooks(key, server)
  local flat = call('HGETALL', key)
  for at = 1, #flat, 2 do
    call('ZADD', WEBHOOKS, 0, server .. 'o' .. flat[at] .. ' ' .. flat[at + 1])
  end
end

---@return boolean is_done
local function move_some_results()
  local key = OLD_PREFIX .. 'results'
  for _, entry in ipairs(call('XRANGE', key, '-', '+', 'COUNT', RESULTS_PER_STEP)) do
    call('ZADD', OLD_LOG, string.match(entry[1], '%d+'), entry[2][2])
    call('XDEL', key, entry[1])
  end
  return call('XLEN', key) == 0
end

-- A key that has no pattern here is only deleted.
local MOVES = {
  ['^{m:.*}:tokens$'] = move_tokens,
  ['^{m:(.*)}:(%x+)$'] = move_match,
  ['^{m:.*}:(%x+):journal$'] = move_journal,
  ['^replays:(.*)'] = move_replay,
  ['^bundles:(.*)'] = move_bundle,
  ['^owed:(.*)'] = move_webhooks,
  ['^inherited:(.*)'] = move_webhooks,
}

---@param key string
local function move_key(key)
  for pattern, move in pairs(MOVES) do
    local first, second = string.match(string.sub(key, #OLD_PREFIX + 1), pattern)
    if first then move(key, first, second) end
  end
  call('DEL', key)
end

if not move_some_results() then return ARGV[1] end
local cursor, keys = unpack(call('SCAN', ARGV[1], 'MATCH', OLD_PREFIX .. '*', 'COUNT', KEYS_PER_STEP))
for _, key in ipairs(keys) do
  if key ~= OLD_LEASES and call('EXISTS', key) == 1 then move_key(key) end
end
if cursor ~= '0' then return cursor end

-- A ledger without an epoch has the next renewal index the matches, and give their owners leases.
if call('DEL', OLD_LEASES) == 1 then call('HDEL', LEDGER, 'epoch') end
return 'done'
