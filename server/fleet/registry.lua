-- The fleet's registry: every operation that a server asks of Redis, each of them atomic.
--
-- ARGV is the operation, the id of the server that asks, and the operation's arguments. registry.h
-- describes each. The 1 in the keys is the version of this layout:
--
--     volley:1:{m:NAME}                    the instance that has the name
--     volley:1:{m:NAME}:tokens             hash: token id -> its use
--     volley:1:{m:NAME}:INSTANCE           hash: owner, fence, size, seats, keyframe, summary...
--     volley:1:{m:NAME}:INSTANCE:journal   stream: the replay's bytes, without keyframes
--     volley:1:leases                      sorted set: server -> when its lease lapses, in ms
--     volley:1:servers                     hash: server -> its addresses, games and room
--     volley:1:owned:SERVER                set of INSTANCE and NAME, joined
--     volley:1:owed:SERVER                 hash: webhook id -> its time and body
--     volley:1:inherited:SERVER            the same, from dead servers, until it has taken them up
--     volley:1:matches                     sorted set of unfinished INSTANCE and NAME, joined
--     volley:1:results                     stream, whose ids are the cursors
--     volley:1:replays, :bundles           sorted sets of names
--     volley:1:replays:FILE                the key of its journal
--     volley:1:bundles:NAME                hash: file -> bytes
local PREFIX = 'volley:1:'
local LEASES, SERVERS = PREFIX .. 'leases', PREFIX .. 'servers'
local MATCHES, RESULTS = PREFIX .. 'matches', PREFIX .. 'results'

local RESULTS_MAX = 100000
local FENCE_KEPT_S = 86400 -- After the end, to turn away an old owner that wakes.
local PROGRESS_TICKS = 60 -- A match that ran for fewer between two takeovers has stalled.
local BATCH = 100 -- Bounds the work of an operation that goes through a collection.

local call, me = redis.call, ARGV[2]
local operations = {}

-- Early releases of Redis 6.2 give nil, and no empty list, for a key that is missing.
local function draw(command, ...)
  return call(command, ...) or {}
end

-- ---- Leases ----

local function now_us()
  local time = call('TIME')
  return time[1] * 1000000 + time[2]
end

local function now_ms()
  return math.floor(now_us() / 1000)
end

local function lease_left_ms(server)
  return math.max(0, (tonumber(call('ZSCORE', LEASES, server)) or 0) - now_ms())
end

local function advert_of(server)
  return call('HGET', SERVERS, server) or ''
end

-- The peers that the server knows come first, so its view changes only when one of them goes.
local function choose_peers(known, count, fresh_ms)
  local peers, seen = {}, { [me] = true }
  local function consider(candidates)
    for _, server in ipairs(candidates) do
      if #peers < 2 * count and not seen[server] and lease_left_ms(server) > fresh_ms then
        table.insert(peers, server)
        table.insert(peers, advert_of(server))
      end
      seen[server] = true
    end
  end
  consider(known)
  if #peers < 2 * count then consider(draw('ZRANDMEMBER', LEASES, 4 * count)) end
  return peers
end

function operations.renew(advert, lease_ms, fresh_ms, match_count, peer_count, ...)
  local was_known = call('ZADD', LEASES, now_ms() + lease_ms, me) == 0
  call('HSET', SERVERS, me, advert)
  local owned_key, owned = PREFIX .. 'owned:' .. me, {}
  if call('SCARD', owned_key) ~= tonumber(match_count) then owned = call('SMEMBERS', owned_key) end
  local peers = choose_peers({ ... }, tonumber(peer_count), tonumber(fresh_ms))
  return { was_known and 1 or 0, peers, owned }
end

function operations.resign()
  return call('ZADD', LEASES, 'XX', now_ms(), me)
end

-- ---- Matches ----

local function name_key(name)
  return PREFIX .. '{m:' .. name .. '}'
end

local function open_match(name, instance)
  local key = name_key(name) .. ':' .. instance
  local fields = call('HMGET', key, 'owner', 'fence', 'size', 'over')
  return {
    name = name, instance = instance, key = key, owner = fields[1], over = fields[4],
    fence = tonumber(fields[2]) or 0, size = tonumber(fields[3]) or 0,
  }
end

-- The match that has the name now, unless it is over.
local function open_named(name)
  local match = open_match(name, call('GET', name_key(name)) or '')
  if match.owner and not match.over then return match end
end

local function set_owner(match, owner, fence)
  local id = match.instance .. match.name
  if match.owner then call('SREM', PREFIX .. 'owned:' .. match.owner, id) end
  call('SADD', PREFIX .. 'owned:' .. owner, id)
  call('HSET', match.key, 'owner', owner, 'fence', fence)
  match.owner, match.fence = owner, fence
end

local function read_journal(key)
  local pieces = {}
  for index, entry in ipairs(call('XRANGE', key, '-', '+')) do pieces[index] = entry[2][2] end
  return table.concat(pieces)
end

-- A token's use is a line that begins with its id and its time of expiry.
local function expiry_of(use)
  return tonumber(string.match(use, ' (%d+)'))
end

local function read_tokens(name)
  return table.concat(call('HVALS', name_key(name) .. ':tokens'))
end

local function add_tokens(name, uses)
  for use, id in string.gmatch(uses, '((%x+) [^\n]*\n)') do
    call('HSET', name_key(name) .. ':tokens', id, use)
  end
end

-- Within its match a token outlasts its expiry, so a name's tokens are dropped only between matches.
local function drop_expired_tokens(name)
  local key, now_s, last_s = name_key(name) .. ':tokens', now_ms() / 1000, 0
  for _, use in ipairs(call('HVALS', key)) do
    last_s = math.max(last_s, expiry_of(use))
    if expiry_of(use) + 1 < now_s then call('HDEL', key, string.match(use, '%x+')) end
  end
  return last_s
end

-- For a match that is new, or that Redis has lost, or has only as an earlier owner left it.
local function enter_match(match, fence, game)
  call('DEL', match.key .. ':journal')
  set_owner(match, me, fence)
  call('HSET', match.key, 'game', game)
  call('ZADD', MATCHES, 0, match.instance .. match.name)
  if open_named(match.name) then return end
  call('SET', name_key(match.name), match.instance)
  drop_expired_tokens(match.name)
  call('PERSIST', name_key(match.name) .. ':tokens')
end

-- A cursor is the time in microseconds, or one more than the last if that is later.
local function add_result(result)
  local last = call('XREVRANGE', RESULTS, '+', '-', 'COUNT', 1)[1]
  local last_cursor = last and tonumber(string.match(last[1], '%d+')) or 0
  local cursor = string.format('%.0f', math.max(now_us(), last_cursor + 1))
  local line = '{"cursor":"' .. cursor .. '","format":1,' .. string.sub(result, 2)
  call('XADD', RESULTS, 'MAXLEN', '~', RESULTS_MAX, cursor .. '-0', 'json', line)
end

local function end_match(match, file, result, keep_s, event_id, event)
  local id = match.instance .. match.name
  add_result(result)
  if event_id ~= '' then call('HSET', PREFIX .. 'owed:' .. me, event_id, event) end
  call('HSET', match.key, 'over', now_ms())
  call('HDEL', match.key, 'seats', 'keyframe')
  call('SREM', PREFIX .. 'owned:' .. me, id)
  call('ZREM', MATCHES, id)
  call('EXPIRE', match.key, FENCE_KEPT_S)
  call('EXPIRE', match.key .. ':journal', keep_s)
  call('EXPIRE', PREFIX .. 'replays:' .. file, keep_s)
  if call('GET', name_key(match.name)) ~= match.instance then return end
  call('EXPIRE', name_key(match.name), FENCE_KEPT_S)
  call('EXPIREAT', name_key(match.name) .. ':tokens', drop_expired_tokens(match.name) + 1)
end

-- Returns the answer to a write that must not be stored.
local function refuse_write(match, intent, fence, offset, tick)
  -- A writer at the tick where the match ended has its true history, as after a restart.
  local has_true_history = match.over and call('HGET', match.key, 'tick') == tick and 1 or 0
  if match.fence > fence or (match.fence == fence and match.owner ~= me) then
    return { 'fenced', has_true_history, advert_of(match.owner) }
  end
  if match.over then
    if match.fence == fence and intent == 'end' then return { 'stored', 0, '' } end
    return { 'fenced', has_true_history, '' }
  end
  local namesake = intent == 'found' and open_named(match.name)
  if namesake and namesake.instance ~= match.instance then
    return { 'fenced', 1, advert_of(namesake.owner) }
  end

  -- A Redis that is short of memory may have evicted the journal alone.
  local has_journal = match.fence == fence and call('EXISTS', match.key .. ':journal') == 1
  local size = has_journal and match.size or 0
  if offset ~= size then return { 'misplaced', size, '' } end

  -- A hand-over that has waited out an outage is stale: its match has played on since.
  if intent == 'hand' and lease_left_ms(me) == 0 then return { 'declined', 0, '' } end
end

function operations.write(name, instance, intent, fence, offset, bytes, game, file, tick, summary,
                          seats, keyframe, tokens, ...)
  fence, offset = tonumber(fence), tonumber(offset)
  local match = open_match(name, instance)
  local refusal = refuse_write(match, intent, fence, offset, tick)
  if refusal then return refusal end

  if match.fence < fence then enter_match(match, fence, game) end
  call('SET', name_key(name), instance, 'NX')
  if bytes ~= '' then call('XADD', match.key .. ':journal', '*', 'bytes', bytes) end
  if bytes ~= '' and offset == 0 then
    call('SET', PREFIX .. 'replays:' .. file, match.key .. ':journal')
    call('ZADD', PREFIX .. 'replays', 0, file)
  end
  call('HSET', match.key, 'size', offset + #bytes, 'tick', tick, 'summary', summary, 'file', file)
  if seats ~= '' then call('HSET', match.key, 'seats', seats) end
  if keyframe ~= '' then call('HSET', match.key, 'keyframe', keyframe) end
  add_tokens(name, tokens)

  if intent == 'found' then return { 'stored', 0, read_tokens(name) } end
  if intent == 'hand' then set_owner(match, ..., fence + 1) end
  if intent == 'end' then end_match(match, file, ...) end
  return { 'stored', call('HEXISTS', match.key, 'must_end'), '' }
end

function operations.find(name, instance, token_id)
  if instance == '' then instance = call('GET', name_key(name)) or '' end
  local match = open_match(name, instance)
  local details = call('HMGET', match.key, 'game', 'summary')
  local owner = match.owner or ''
  return {
    call('ZSCORE', LEASES, me) and 1 or 0,
    call('HGET', name_key(name) .. ':tokens', token_id) or '',
    owner, lease_left_ms(owner), advert_of(owner), instance, match.fence,
    match.over and math.max(1, now_ms() - match.over) or 0, details[1] or '', details[2] or '',
  }
end

-- Counts the owners in a row that have failed with the match almost as soon as they had it.
local function count_stalls(match)
  local fields = call('HMGET', match.key, 'tick', 'failed_tick', 'stalls')
  local tick, failed_tick = tonumber(fields[1]), tonumber(fields[2])
  local stalled = failed_tick and tick - failed_tick < PROGRESS_TICKS
  call('HSET', match.key, 'failed_tick', tick, 'stalls', stalled and fields[3] + 1 or 0)
end

function operations.take(name, instance, fence)
  local match = open_match(name, instance)
  if match.over or match.fence ~= tonumber(fence) then return {} end
  if match.owner ~= me then
    if lease_left_ms(match.owner) > 0 then return {} end
    count_stalls(match)
  end
  set_owner(match, me, match.fence + 1)
  local fields = call('HMGET', match.key, 'stalls', 'tick', 'file', 'seats', 'keyframe')
  local journal = read_journal(match.key .. ':journal')
  call('HSET', match.key, 'size', #journal)
  return {
    match.fence, tonumber(fields[1]) or 0, tonumber(fields[2]), fields[3], fields[4] or '',
    fields[5] or '', read_tokens(name), journal,
  }
end

function operations.give_up(name, instance, fence, heir)
  local match = open_match(name, instance)
  if match.over or match.owner ~= me or match.fence ~= tonumber(fence) then return 0 end
  count_stalls(match)
  set_owner(match, heir, match.fence + 1)
  return 1
end

-- The journal here stops short of the end, so it is not kept as a replay.
function operations.end_again(name, instance, result)
  local match = open_match(name, instance)
  if match.over or match.owner ~= me then return 0 end
  end_match(match, call('HGET', match.key, 'file'), result, 0, '')
  return 1
end

function operations.ask_to_end(name, instance)
  local match = open_named(name)
  if not match or (instance ~= '' and instance ~= match.instance) then return 0 end
  return call('HSET', match.key, 'must_end', 1)
end

-- ---- Webhooks, and what dead servers leave ----

function operations.owe(id, event)
  call('HDEL', PREFIX .. 'inherited:' .. me, id)
  return call('HSET', PREFIX .. 'owed:' .. me, id, event)
end

function operations.settle(id)
  return call('HDEL', PREFIX .. 'owed:' .. me, id)
end

local function inherit_events(key)
  local events = draw('HRANDFIELD', key, BATCH, 'WITHVALUES')
  for index = 1, #events, 2 do
    call('HSET', PREFIX .. 'inherited:' .. me, events[index], events[index + 1])
    call('HDEL', key, events[index])
  end
end

-- An event begins with its time, so these come oldest first.
local function read_inherited_events()
  local flat = draw('HRANDFIELD', PREFIX .. 'inherited:' .. me, BATCH, 'WITHVALUES')
  local events = {}
  for index = 1, #flat, 2 do table.insert(events, { flat[index], flat[index + 1] }) end
  table.sort(events, function(left, right) return left[2] < right[2] end)
  return events
end

local function drop_expired_names(kind)
  for _, name in ipairs(draw('ZRANDMEMBER', PREFIX .. kind, BATCH)) do
    if call('EXISTS', PREFIX .. kind .. ':' .. name) == 0 then call('ZREM', PREFIX .. kind, name) end
  end
end

function operations.sweep(sends_webhooks, orphan_ms)
  local orphans = {}
  local lapsed = call('ZREVRANGEBYSCORE', LEASES, now_ms(), '-inf', 'WITHSCORES', 'LIMIT', 0, BATCH)
  for index = 1, #lapsed, 2 do
    local server, lapsed_ms = lapsed[index], now_ms() - lapsed[index + 1]
    local owned, owed = PREFIX .. 'owned:' .. server, PREFIX .. 'owed:' .. server
    local inherited = PREFIX .. 'inherited:' .. server
    if sends_webhooks == '1' then
      inherit_events(owed)
      inherit_events(inherited)
    end
    if #orphans == 0 and orphan_ms ~= '0' and lapsed_ms >= tonumber(orphan_ms) then
      orphans = call('SRANDMEMBER', owned, 8)
    end
    if call('EXISTS', owned, owed, inherited) == 0 then
      call('ZREM', LEASES, server)
      call('HDEL', SERVERS, server)
    end
  end
  drop_expired_names('replays')
  drop_expired_names('bundles')
  return { read_inherited_events(), orphans }
end

-- ---- For the admin API ----

function operations.matches(after)
  local ids = call('ZRANGEBYLEX', MATCHES, '(' .. after, '+', 'LIMIT', 0, BATCH)
  local summaries = {}
  for _, id in ipairs(ids) do
    local key = name_key(string.sub(id, 17)) .. ':' .. string.sub(id, 1, 16)
    local fields = call('HMGET', key, 'summary', 'owner')
    if fields[1] then table.insert(summaries, { fields[1], advert_of(fields[2]) }) end
  end
  return { #ids == BATCH and ids[BATCH] or '', summaries }
end

function operations.results(after, limit)
  local lines = {}
  if after == '' then
    local newest = call('XREVRANGE', RESULTS, '+', '-', 'COUNT', limit)
    for index, entry in ipairs(newest) do lines[#newest + 1 - index] = entry[2][2] end
  else
    local later = call('XRANGE', RESULTS, after .. '-1', '+', 'COUNT', limit)
    for index, entry in ipairs(later) do lines[index] = entry[2][2] end
  end
  return '[' .. table.concat(lines, ',') .. ']'
end

function operations.names(kind, after)
  local names = call('ZRANGEBYLEX', PREFIX .. kind, '(' .. after, '+', 'LIMIT', 0, 10 * BATCH)
  local kept = {}
  for _, name in ipairs(names) do
    if call('EXISTS', PREFIX .. kind .. ':' .. name) == 1 then table.insert(kept, name) end
  end
  return { #names == 10 * BATCH and names[#names] or '', kept }
end

function operations.replay(file)
  local journal = call('GET', PREFIX .. 'replays:' .. file)
  return journal and read_journal(journal)
end

function operations.add_bundle_file(path, bytes, keep_s)
  local name, file = string.match(path, '([^/]*)/(.*)')
  call('HSET', PREFIX .. 'bundles:' .. name, file, bytes)
  call('EXPIRE', PREFIX .. 'bundles:' .. name, keep_s)
  return 1
end

function operations.list_bundle(name)
  return call('ZADD', PREFIX .. 'bundles', 0, name)
end

function operations.bundle_file(path)
  local name, file = string.match(path, '([^/]*)/?(.*)')
  return call('HGET', PREFIX .. 'bundles:' .. name, file)
end

return operations[ARGV[1]](unpack(ARGV, 3))
