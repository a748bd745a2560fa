-- A fleet's store: every operation that a server asks of Redis, each of them atomic.
--
-- ARGV is the operation, the id of the server that asks, the epoch that it knows, the id of its
-- database, how often it has renewed its lease, and the operation's arguments. Each answer is a list
-- that begins with its verdict. Nothing here needs a Redis later than 6.0.
--
-- Every key begins with volley:{FLEET}:, so a fleet is in one slot of a cluster. KEYS begins with the
-- *tables*, in this order. An ID is a match's instance and its name, joined.
--
--     ledger       hash: the epoch, and the rows of the servers' databases as KIND:KEY
--     expiries     sorted set: a field of the ledger, m:ID or l:LIST -> when to forget it
--     results      sorted set: a result -> its cursor
--     matches      hash: m:ID -> state; p:ID -> position; r:ID -> record; s:ID -> summary;
--                  n:NAME -> instance
--     webhooks     sorted by text: SERVER, o if it owes it or i if it has inherited it, id, time, body
--     leases       sorted set: server -> when its lease lapses, in ms
--     index        sorted by text: m:ID and o:OWNER ID while unfinished; entries; who needs what
--     adverts      hash: server -> its addresses, games and room
--     finished     sorted set: entry of a finished replay, a bundle, an unneeded file -> when it goes
--     old_results  sorted set: results that the ledger does not know yet
--
-- What is large has a key of its own, which the server adds to KEYS:
--
--     journal:INSTANCE    list: the replay's bytes. Its entry is "replays:FILE INSTANCE".
--     keyframe:INSTANCE   the last keyframe of an unfinished match
--     bundle:NAME         hash: file -> bytes. Its entry is "bundles:NAME ".
--     file:HASH           list: the pieces of a large pack's file, or of a save. Its entry is "files:HASH ".
--
-- No table has a time to live, so a volatile-* policy evicts only finished replays and bundles. Any
-- other may evict a whole table. The first seven are never empty, so that shows at once, as does
-- older data: the ledger has how far each database has been copied. A server that finds a loss begins
-- a new *epoch*. For a while the fleet is then *refilling*: servers put back what they have, and
-- nothing is concluded from what is missing.
--
-- fleet_migration.lua moves the keys of version 1 here.
local FORMAT = 2
local TABLES, LASTING_TABLES = 10, 7
local LEDGER, EXPIRIES, LOG, MATCHES, WEBHOOKS, LEASES, INDEX, ADVERTS, FINISHED, OLD_LOG =
  unpack(KEYS, 1, TABLES)
local PREFIX = string.sub(LEDGER, 1, -#'ledger' - 1)
local MARK = '' -- A table that could be empty always has this member.

local RESULTS_MAX = 100000
local LEDGER_KEPT_S = 7 * 86400
local ENDED_MATCH_KEPT_S = 60 -- After this, only the ledger's outcome stands for the match.
local REFILL_MS = 3000 -- Every server that lives has noticed a loss within this time.
local REFILL_STEP_MS = 1000 -- Each further sign of refilling makes it last this much longer.
local DATABASE_KEPT_S = 365 * 86400 -- A database that is forgotten sends all its rows again.
local OWNER_GONE_MS = 10000 -- After its lease has lapsed this long, a victory does not wait for it.
local LIST_HELD_S = 15 -- A list of files lasts this long after a server has checked it.
local BATCH = 100 -- This bounds the work of an operation that goes through a collection.
local FILES_DROPPED_EARLY = 4 -- Redis is asked again whether it is full after this many.
local ENDED_BY_ADMIN = 'ended through the admin API'

local call, me, database = redis.call, ARGV[2], ARGV[4]
local RENEWALS = 'renewals:' .. database -- This is a field of the ledger.
local operations = {}

local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)
local now_s = math.floor(now_ms / 1000)

-- Above its maxmemory, Redis refuses a script's first write if that could take memory, and refuses no
-- later one. So the first write here finds that out, and the second lets the operation go on.
local probe = redis.pcall('HSETNX', LEDGER, 'format', FORMAT)
local is_over_limit = type(probe) == 'table'
if is_over_limit then
  if not string.find(probe.err, 'OOM') then return probe end
  call('HDEL', LEDGER, MARK)
end

-- A Redis that is *full* takes no new match, journal or bundle. All that ends a match goes on.
local is_full = is_over_limit
  and (call('EXISTS', FINISHED) == 0 or call('HEXISTS', LEDGER, 'full') == 1)

---@param number number
---@return string
local function digits(number)
  return string.format('%.0f', number)
end

-- The members of a table that is sorted by text which begin with `prefix`, without that.
---@param key string
---@param prefix string
---@param limit number -1 is no limit.
---@param after string|nil
---@return string[]
local function members_under(key, prefix, limit, after)
  local members = call('ZRANGEBYLEX', key, '(' .. prefix .. (after or ''), '(' .. prefix .. '\255',
    'LIMIT', 0, limit)
  for index, member in ipairs(members) do members[index] = string.sub(member, #prefix + 1) end
  return members
end

---@param key string
---@param prefix string
---@return number
local function count_under(key, prefix)
  return call('ZLEXCOUNT', key, '[' .. prefix, '(' .. prefix .. '\255')
end

---@param key string
---@param prefix string
local function remove_under(key, prefix)
  call('ZREMRANGEBYLEX', key, '[' .. prefix, '(' .. prefix .. '\255')
end

-- A server cannot know every key beforehand. An operation returns this answer, if there is one,
-- before it changes anything, and the server sends it again with these keys too.
---@param keys string[]
---@return table|nil
local function ask_to_declare(keys)
  local is_declared, missing = {}, {}
  for _, key in ipairs(KEYS) do is_declared[key] = true end
  for _, key in ipairs(keys) do
    if not is_declared[key] then table.insert(missing, key) end
  end
  return #missing > 0 and { 'undeclared', missing } or nil
end

-- ---- The ledger ----

---@param field string
---@return number
local function ledger_number(field)
  return tonumber(call('HGET', LEDGER, field)) or 0
end

---@param field string
---@param number number|string
local function raise(field, number)
  if tonumber(number) > ledger_number(field) then call('HSET', LEDGER, field, digits(number)) end
end

---@param field string
---@param value string
---@param until_s number|string
local function remember(field, value, until_s)
  call('HSET', LEDGER, field, value)
  if tonumber(until_s) > (tonumber(call('ZSCORE', EXPIRIES, field)) or 0) then
    call('ZADD', EXPIRIES, until_s, field)
  end
end

-- Redis can go back to older data and keep its connections, as in a failover behind a proxy.
---@return boolean
local function has_lost_renewals()
  return ledger_number(RENEWALS) < tonumber(ARGV[5])
end

---@return boolean
local function has_all_tables()
  return call('EXISTS', unpack(KEYS, 1, LASTING_TABLES)) == LASTING_TABLES
end

---@return boolean
local function is_refilling()
  return now_ms < ledger_number('refilling_until')
end

-- A token that has got into a match which began stays spent.
---@param id string
---@param use string
---@param until_s number|string
local function add_token_use(id, use, until_s)
  local stored = call('HGET', LEDGER, 't:' .. id)
  if not (stored and string.match(stored, ' 1 %x+\n')) then remember('t:' .. id, use, until_s) end
end

-- ---- Leases ----

-- A negative number says how long ago the lease lapsed.
---@param server string
---@return number
local function lease_left_ms(server)
  return (tonumber(call('ZSCORE', LEASES, server)) or 0) - now_ms
end

---@param server string
---@return boolean
local function has_lease(server)
  return lease_left_ms(server) > 0
end

---@param server string|false
---@return string
local function advert_of(server)
  return server and call('HGET', ADVERTS, server) or ''
end

-- The peers that the server knows come first, so its view changes only when one of them goes.
---@param known string[]
---@param count number
---@param fresh_ms number
---@return string[]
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
  if #peers == 2 * count then return peers end

  -- The order of the leases changes with each renewal, so any stretch of them is a fair sample.
  local fresh = '(' .. digits(now_ms + fresh_ms)
  local first = now_us % math.max(1, call('ZCOUNT', LEASES, fresh, '+inf') - 2 * count + 1)
  consider(call('ZRANGEBYSCORE', LEASES, fresh, '+inf', 'LIMIT', first, 2 * count))
  return peers
end

-- ---- Shared files ----

-- A match's instance needs a list, l:LIST, and a list or a bundle needs files, files:HASH. The index
-- has each such pair both ways round, and what nobody needs any more is dropped.
---@param user string
---@param needed string
local function add_need(user, needed)
  call('ZADD', INDEX, 0, 'needs:' .. user .. ' ' .. needed, 0, 'for:' .. needed .. ' ' .. user)
  call('ZREM', FINISHED, needed .. ' ')
end

local remove_needs

---@param needed string
local function drop_if_unneeded(needed)
  if count_under(INDEX, 'for:' .. needed .. ' ') > 0 or call('ZSCORE', EXPIRIES, needed) then return end
  if string.sub(needed, 1, 2) == 'l:' then
    remove_needs(needed)
  else
    call('ZADD', FINISHED, 0, needed .. ' ')
  end
end

---@param user string
---@param kept string|nil This need stays.
function remove_needs(user, kept)
  for _, needed in ipairs(members_under(INDEX, 'needs:' .. user .. ' ', -1)) do
    if needed ~= kept then
      call('ZREM', INDEX, 'needs:' .. user .. ' ' .. needed, 'for:' .. needed .. ' ' .. user)
      drop_if_unneeded(needed)
    end
  end
end

-- The rest of the arguments are each file's hash and its count of pieces. The answer has how many
-- files are whole, and how many pieces the next one has.
function operations.check_files(list, ...)
  local files, user = { ... }, 'l:' .. list
  call('ZADD', EXPIRIES, now_s + LIST_HELD_S, user)
  if count_under(INDEX, 'needs:' .. user .. ' ') == 0 then
    for at = 1, #files, 2 do add_need(user, 'files:' .. files[at]) end
  end
  for at = 1, #files, 2 do
    local pieces = call('LLEN', PREFIX .. 'file:' .. files[at])
    if pieces < tonumber(files[at + 1]) then return { 'accepted', (at - 1) / 2, pieces } end
  end
  return { 'accepted', #files / 2, 0 }
end

-- The answer is the piece that comes next, whichever server sends it.
function operations.add_piece(list, hash, index, bytes)
  local key = PREFIX .. 'file:' .. hash
  if is_full then return { 'full' } end
  if count_under(INDEX, 'for:files:' .. hash .. ' ') == 0 then return { 'refused' } end
  call('ZADD', EXPIRIES, now_s + LIST_HELD_S, 'l:' .. list)
  if call('LLEN', key) == tonumber(index) then call('RPUSH', key, bytes) end
  return { 'accepted', call('LLEN', key) }
end

-- The answer has the piece, and whether another follows.
function operations.piece(hash, index)
  local key = PREFIX .. 'file:' .. hash
  return { 'accepted', call('LINDEX', key, index) or '', call('LLEN', key) > index + 1 and 1 or 0 }
end

-- ---- Matches ----

-- A match's *position* is "OWNER FENCE HAS_PLAYERS FILE_LIST SIZE", as of its last save. It is there
-- only while nothing else has happened to the match, so an append that names it needs no other check.
-- Appends move the position alone, and its size then counts in place of the state's.

---@class Match
---@field name string
---@field instance string
---@field id string
---@field owner string|false
---@field fence number
---@field played_fence number The last fence under which the match had a player.
---@field journal_fence number The fence under which the journal was last written.
---@field size number
---@field file string The name of its replay.
---@field over number|false When it ended, in ms.
---@field must_end number
---@field waits_until number
---@field file_list string The list of the shared files that it needs, or ''.
---@field indexed_owner string|false Whose unfinished match the index takes it for.
---@field has_position boolean

local NO_STATE = cmsgpack.pack(false, 0, 0, 0, 0, '', false, 0, 0, '')

---@param name string
---@param instance string
---@return Match
local function open_match(name, instance)
  local id = instance .. name
  local state, position = unpack(call('HMGET', MATCHES, 'm:' .. id, 'p:' .. id))
  local owner, fence, played_fence, journal_fence, size, file, over, must_end, waits_until,
    file_list = cmsgpack.unpack(state or NO_STATE)
  if position then size = tonumber(string.match(position, ' (%d+)$')) end
  return {
    name = name, instance = instance, id = id, owner = owner, fence = fence,
    played_fence = played_fence, journal_fence = journal_fence, size = size, file = file, over = over,
    must_end = must_end, waits_until = waits_until, file_list = file_list,
    indexed_owner = not over and owner, has_position = position ~= false,
  }
end

---@param id string
---@return Match
local function open_by_id(id)
  return open_match(string.sub(id, 17), string.sub(id, 1, 16))
end

---@param name string
---@return Match
local function open_named(name)
  return open_match(name, call('HGET', MATCHES, 'n:' .. name) or '')
end

---@param match Match
---@return string|false owner
local function is_live(match)
  return not match.over and match.owner
end

-- Stores the match's state, drops its position, and makes the index and the expiries agree with it.
---@param match Match
---@param ... string More fields of the table of matches, and their values.
local function save_match(match, ...)
  local id, owner = match.id, is_live(match)
  call('HSET', MATCHES, 'm:' .. id, cmsgpack.pack(match.owner, match.fence, match.played_fence,
    match.journal_fence, match.size, match.file, match.over, match.must_end, match.waits_until,
    match.file_list), ...)
  if match.has_position then call('HDEL', MATCHES, 'p:' .. id) end
  match.has_position = false
  if owner == match.indexed_owner then return end
  if match.indexed_owner then call('ZREM', INDEX, 'm:' .. id, 'o:' .. match.indexed_owner .. id) end
  if owner then
    call('ZADD', INDEX, 0, 'm:' .. id, 0, 'o:' .. owner .. id)
    call('ZREM', EXPIRIES, 'm:' .. id)
  else
    call('ZADD', EXPIRIES, now_s + ENDED_MATCH_KEPT_S, 'm:' .. id)
  end
  match.indexed_owner = owner
end

-- A match that has no position is looked at in full with each write, and so gets its name back once
-- that is free.
---@param match Match
---@param holder Match Whichever has the name now.
local function give_name(match, holder)
  if holder.has_position then save_match(holder) end
  call('HSET', MATCHES, 'n:' .. match.name, match.instance)
end

---@param id string
local function forget_match(id)
  local name_field = 'n:' .. string.sub(id, 17)
  call('HDEL', MATCHES, 'm:' .. id, 's:' .. id)
  if call('HGET', MATCHES, name_field) == string.sub(id, 1, 16) then
    call('HDEL', MATCHES, name_field)
  end
end

-- A fence is the time if that is later. So a takeover also outranks those that Redis has forgotten.
---@param match Match
---@return number
local function next_fence(match)
  return math.max(match.fence + 1, now_ms)
end

-- Only a server with a lease gets a match, since orphans are found by their owner's lease. So a
-- request that arrives after its server has died takes nothing.
---@param match Match
---@param owner string
---@param fence number
local function set_owner(match, owner, fence)
  assert(has_lease(owner))
  match.owner, match.fence, match.over = owner, fence, false
end

---@param match Match
---@return string
local function replay_entry(match)
  return 'replays:' .. match.file .. ' ' .. match.instance
end

-- For a match whose journal stops short of its end, and so is no replay.
---@param match Match
local function discard_match(match)
  if not is_live(match) then return end
  match.over, match.file_list = now_ms, ''
  save_match(match)
  call('HDEL', MATCHES, 'r:' .. match.id)
  call('ZREM', INDEX, replay_entry(match))
  call('ZADD', FINISHED, 0, replay_entry(match))
end

---@param match Match
---@param keep_s number|string
local function finish_match(match, keep_s)
  match.over, match.file_list = now_ms, ''
  save_match(match)
  call('HDEL', MATCHES, 'r:' .. match.id)
  call('DEL', PREFIX .. 'keyframe:' .. match.instance)
  local has_replay = call('EXPIRE', PREFIX .. 'journal:' .. match.instance, keep_s) == 1
  call('ZADD', FINISHED, has_replay and now_s + keep_s or 0, replay_entry(match))
end

---@param key string
---@return string
local function read_journal(key)
  return table.concat(call('LRANGE', key, 0, -1))
end

-- ---- Webhooks ----

local OWED, INHERITED = 'o', 'i'

---@param id string
local function settle_webhook(id)
  remove_under(WEBHOOKS, me .. OWED .. id .. ' ')
  remove_under(WEBHOOKS, me .. INHERITED .. id .. ' ')
end

---@param id string
---@param event string Its time and its body.
local function owe_webhook(id, event)
  settle_webhook(id)
  call('ZADD', WEBHOOKS, 0, me .. OWED .. id .. ' ' .. event)
end

-- ---- Results ----

---@class Outcome What the ledger has of an instance's result.
---@field kind string A letter of proto/fleet/result_kind.h.
---@field cursor string
---@field began number
---@field digest string

---@param instance string
---@return Outcome|nil
local function outcome_of(instance)
  local kind, cursor, began, digest =
    string.match(call('HGET', LEDGER, 'r:' .. instance) or '', '(%a) (%d+) (%d) (%x+)')
  return kind and { kind = kind, cursor = cursor, began = tonumber(began), digest = digest }
end

---@param outcome Outcome
---@return boolean
local function is_in_log(outcome)
  return call('ZCOUNT', LOG, outcome.cursor, outcome.cursor) > 0
end

---@param kind string
---@return boolean
local function is_final(kind)
  return kind == 'p' or kind == 'd'
end

---@param kind string
---@param outcome Outcome|nil
---@return boolean
local function replaces(kind, outcome)
  return not outcome or (is_final(kind) and not is_final(outcome.kind))
end

-- A result gets the cursor that it once had only if no reader can have passed that. Else its cursor
-- is the time in microseconds, or one more than the last if that is later.
---@param instance string
---@param kind string
---@param result string
---@param old_cursor number
---@return string cursor
local function log_result(instance, kind, result, old_cursor)
  local is_free = old_cursor > ledger_number('read_cursor')
    and call('ZCOUNT', LOG, digits(old_cursor), digits(old_cursor)) == 0
  local cursor = digits(is_free and old_cursor or math.max(now_us, ledger_number('last_cursor') + 1))
  local began = string.match(result, '"tick":(%d)') == '0' and '0' or '1'
  raise('last_cursor', cursor)
  call('ZADD', LOG, cursor, '{"cursor":"' .. cursor .. '",' .. string.sub(result, 2))
  call('ZREMRANGEBYRANK', LOG, 1, -RESULTS_MAX - 1)
  remember('r:' .. instance, table.concat({ kind, cursor, began, redis.sha1hex(result) }, ' '),
    now_s + LEDGER_KEPT_S)
  return cursor
end

---@param instance string
---@param kind string
---@param result string
---@param old_cursor number
---@return string cursor Of the result that the instance now has.
local function offer_result(instance, kind, result, old_cursor)
  local outcome = outcome_of(instance)
  if not outcome then return log_result(instance, kind, result, old_cursor) end
  local must_log = replaces(kind, outcome)
  if outcome.digest == redis.sha1hex(result) then
    must_log = not is_in_log(outcome) and call('ZCARD', LOG) <= RESULTS_MAX
  end
  if not must_log then return outcome.cursor end
  call('ZREMRANGEBYSCORE', LOG, outcome.cursor, outcome.cursor)
  return log_result(instance, kind, result, old_cursor)
end

---@param line string A result with its cursor.
local function enter_old_result(line)
  local cursor, rest = string.match(line, '^{"cursor":"(%d+)",(.*)')
  local result = cjson.decode(line)
  local kind = result.outcome ~= 'abandoned' and 'p' or (result.message == ENDED_BY_ADMIN and 'd' or 'a')
  log_result(result.instance, kind, '{' .. rest, tonumber(cursor))
end

-- Moves some of the results that the ledger does not know into the log: those of version 1, and
-- those of a log whose ledger was lost.
---@return boolean is_done
local function move_old_results()
  for _, line in ipairs(call('ZRANGE', OLD_LOG, 0, 10 * BATCH)) do
    if line ~= MARK then enter_old_result(line) end
    call('ZREM', OLD_LOG, line)
  end
  return call('EXISTS', OLD_LOG) == 0
end

-- ---- Renewing, and noticing what is lost ----

-- What can be derived from the tables that remain is made again. Each server that has a match or a
-- webhook gets a lease that has just lapsed, so that it is swept if it is dead.
local function rebuild_tables()
  for _, key in ipairs({ LOG, WEBHOOKS, INDEX }) do call('ZADD', key, 0, MARK) end
  call('HSET', MATCHES, MARK, '')
  remove_under(INDEX, 'm:')
  remove_under(INDEX, 'o:')
  for _, field in ipairs(call('HKEYS', MATCHES)) do
    if string.sub(field, 1, 2) == 'm:' then
      local match = open_by_id(string.sub(field, 3))
      if is_live(match) then call('ZADD', LEASES, 'NX', digits(now_ms), match.owner) end
      if match.file_list ~= '' then add_need(match.instance, 'l:' .. match.file_list) end
      match.indexed_owner = not is_live(match) and match.owner
      save_match(match)
    end
  end
  local member = members_under(WEBHOOKS, '', 1)[1]
  while member do
    local server = string.sub(member, 1, 16)
    call('ZADD', LEASES, 'NX', digits(now_ms), server)
    member = members_under(WEBHOOKS, '', 1, server .. '\255')[1]
  end
end

-- Servers name the epoch that they last knew. One that has missed none may reuse its cursors.
---@param known_epoch number
---@param has_lost boolean
---@return string epoch
local function update_epoch(known_epoch, has_lost)
  local epoch = ledger_number('epoch')
  if epoch == 0 or not has_all_tables() then
    has_lost = has_lost or epoch > 0 or call('EXISTS', LOG, LEASES) > 0
    known_epoch = math.max(known_epoch, epoch)
    if epoch == 0 and call('EXISTS', LOG) == 1 then
      call('ZUNIONSTORE', OLD_LOG, 2, OLD_LOG, LOG, 'AGGREGATE', 'MAX')
      call('DEL', LOG)
    end
    rebuild_tables()
    call('HSET', LEDGER, 'rebuilt', digits(now_us), 'format', FORMAT)
  end
  if epoch == 0 or (has_lost and known_epoch >= epoch) then
    epoch = math.max(now_ms, known_epoch + 1)
    call('HSET', LEDGER, 'epoch', digits(epoch), 'read_cursor', 0)
  end
  if known_epoch < epoch then raise('previous_epoch', known_epoch) end
  if has_lost then raise('refilling_until', now_ms + REFILL_MS) end
  return digits(epoch)
end

-- Once a table has been lost, no database counts as copied.
---@return string
local function copied_field()
  return 'copied:' .. database .. ':' .. (call('HGET', LEDGER, 'rebuilt') or '')
end

function operations.renew(copied, last_cursor, advert, lease_ms, fresh_ms, match_count, peer_count,
                          ...)
  if ledger_number('format') > FORMAT then return { err = 'ERR its keys are of a later Volley' } end
  local has_lost = has_lost_renewals() or ledger_number(copied_field()) < tonumber(copied)
  local epoch = update_epoch(tonumber(ARGV[3]), has_lost)
  remember(RENEWALS, digits(ledger_number(RENEWALS) + 1), now_s + LEDGER_KEPT_S)
  call('ZADD', EXPIRIES, 'XX', now_s + DATABASE_KEPT_S, copied_field())
  raise('last_cursor', last_cursor)
  local is_migrated = move_old_results()
  if not is_migrated then raise('refilling_until', now_ms + REFILL_MS) end

  local was_known = call('ZADD', LEASES, digits(now_ms + lease_ms), me) == 0
  call('HSET', ADVERTS, me, advert)
  local agrees = count_under(INDEX, 'o:' .. me) == tonumber(match_count)
  return {
    'accepted', tonumber(epoch), ledger_number(RENEWALS), ledger_number(copied_field()),
    ledger_number('last_cursor'), was_known and 1 or 0, is_refilling() and 1 or 0,
    is_migrated and 1 or 0, is_full and 1 or 0,
    choose_peers({ ... }, tonumber(peer_count), tonumber(fresh_ms)),
    agrees and {} or members_under(INDEX, 'o:' .. me, -1),
  }
end

function operations.release_lease()
  call('ZADD', LEASES, 'XX', digits(now_ms), me)
  return { 'accepted' }
end

-- Takes rows of a server's database, each as its kind, key, number and value, and gives the cursors
-- of the results among them. `cursors_epoch` is the epoch in which Redis last had all these rows.
function operations.copy(from, through, is_resent, cursors_epoch, ...)
  if ledger_number(copied_field()) < tonumber(from) then return { 'stale' } end
  local keeps_cursors = cursors_epoch ~= '0'
    and ledger_number('previous_epoch') == tonumber(cursors_epoch)
  local rows, cursors = { ... }, {}
  for at = 1, #rows, 4 do
    local kind, key, number, value = unpack(rows, at, at + 3)
    if kind == 'r' then
      local result = string.sub(value, 2)
      local is_new = not outcome_of(key)
      table.insert(cursors, tonumber(offer_result(key, string.sub(value, 1, 1), result,
        keeps_cursors and tonumber(number) or 0)))
      local name = is_new and cjson.decode(result).match
      if name then discard_match(open_match(name, key)) end
    elseif kind == 't' then
      add_token_use(key, value, number)
    elseif kind == 'w' then
      owe_webhook(key, string.format('%016.0f ', number) .. value)
    elseif kind == 'd' then
      settle_webhook(key)
    elseif tonumber(number) > now_s then
      remember(kind .. ':' .. key, value, number)
    end
  end
  remember(copied_field(), through, now_s + DATABASE_KEPT_S)
  if is_resent == '1' then raise('refilling_until', now_ms + REFILL_STEP_MS) end
  return { 'accepted', cursors }
end

-- ---- A match's lifecycle ----

-- The answer to a write or a takeover.
---@param verdict string
---@param match Match
---@param ... string|number
---@return table
local function answer(verdict, match, ...)
  local owner = verdict == 'refused' and not match.over and match.owner ~= me and match.owner
  return { verdict, match.fence, match.size, match.must_end, match.waits_until, advert_of(owner), ... }
end

-- Decides on a writer whose fence is not the newest. A history that has players, or a result that
-- they played, wins over one that has had none since it was taken. Between two that have had
-- players the fence decides, so the older's result waits for how the newer ends, if that lives.
---@param match Match
---@param fence number
---@param has_players boolean
---@param kind string The kind of the result that it brings, or ''.
---@return string|nil verdict Nil if the writer gets the match back.
local function judge_old_owner(match, fence, has_players, kind)
  local newer_owner_had_players = is_live(match)
    and (match.played_fence == match.fence or match.played_fence > fence)
  if kind == 'd' or kind == 'f' then return nil end
  if kind == 'p' then
    return newer_owner_had_players and lease_left_ms(match.owner) > -OWNER_GONE_MS and 'deferred' or nil
  end
  if kind == 'a' or not has_players or newer_owner_had_players then return 'refused' end
end

-- Makes the writer the match's owner, or returns why it is not.
---@param match Match
---@param fence number
---@param has_players boolean
---@param kind string
---@return string|nil verdict
local function admit_writer(match, fence, has_players, kind)
  if is_live(match) and match.owner == me and fence <= match.fence then return nil end
  if not has_lease(me) then return 'deferred' end
  local outcome = outcome_of(match.instance)
  local may_go_on = outcome and outcome.kind == 'a' and kind == '' and has_players
  if not may_go_on and not replaces(kind, outcome) then return 'refused' end
  if fence <= match.fence then
    local verdict = judge_old_owner(match, fence, has_players, kind)
    if verdict then return verdict end
    fence = next_fence(match)
  end
  set_owner(match, me, fence)
end

-- The first write under a fence may replace the journal. Any other must go on from its end.
---@param match Match
---@param offset number
---@param bytes string
---@param file string
---@return boolean
local function extend_journal(match, offset, bytes, file)
  local key = PREFIX .. 'journal:' .. match.instance
  if match.size > 0 and call('EXISTS', key) == 0 then match.size = 0 end
  if offset == 0 and match.journal_fence ~= match.fence then match.size = 0 end
  if offset ~= match.size then return false end
  if offset == 0 and (bytes ~= '' or match.journal_fence ~= match.fence) then
    call('DEL', key, PREFIX .. 'keyframe:' .. match.instance)
    local old_entry = replay_entry(match)
    match.file = file
    call('ZREM', INDEX, old_entry)
    call('ZREM', FINISHED, old_entry, replay_entry(match))
    if bytes ~= '' then call('ZADD', INDEX, 0, replay_entry(match)) end
  end
  if bytes ~= '' then call('RPUSH', key, bytes) end
  match.size, match.journal_fence = offset + #bytes, match.fence
  return true
end

-- Only a server that is running the match is sure to know all its files, and so may give some up.
---@param match Match
---@param file_list string
---@param action string
local function list_files(match, file_list, action)
  if file_list ~= '' then add_need(match.instance, 'l:' .. file_list) end
  if action == 'save' then remove_needs(match.instance, 'l:' .. file_list) end
  if action == 'save' or action == 'create' then match.file_list = file_list end
end

-- Returns the answer to a write that must not even be looked at.
local function check_preconditions(match, action, extra, result)
  if action == 'create' then
    local holder = open_named(match.name)
    if is_live(holder) and holder.instance ~= extra then return answer('refused', holder) end
    if is_refilling() or not has_lease(me) then return answer('deferred', match) end
    if is_full then return answer('full', match) end
    give_name(match, holder)
  elseif action == 'end' then
    local outcome = outcome_of(match.instance)
    if outcome and outcome.digest == redis.sha1hex(result) then
      return answer('accepted', match, tonumber(outcome.cursor))
    end
    if is_refilling() then return answer('deferred', match) end
    if not replaces(extra, outcome) then
      if match.owner == me then discard_match(match) end
      return answer('refused', match)
    end
  elseif action == 'hand' and not (has_lease(me) and has_lease(extra)) then
    -- A hand-over that has waited out an outage is stale: its match has played on since.
    return answer('deferred', match)
  end
end

-- `extra` is the instance that a new match may displace, a new owner, or the kind of a result. The
-- action "check" is a save without its journal, from a server that takes Redis to be full.
local function write_match(name, instance, action, fence, offset, bytes, has_players, file, summary,
                           file_list, record, keyframe, extra, result, keep_s, event_id, event)
  local match = open_match(name, instance)
  local early_answer = check_preconditions(match, action, extra, result)
  if early_answer then return early_answer end
  local stored_fence = match.fence
  fence, offset, has_players = tonumber(fence), tonumber(offset), has_players == '1'
  local verdict = admit_writer(match, fence, has_players, action == 'end' and extra or '')
  if verdict then return answer(verdict, match) end
  if has_players then match.played_fence = match.fence end
  local has_name = call('HGET', MATCHES, 'n:' .. name) == instance
  local holder = not has_name and open_named(name)
  if holder and not is_live(holder) then give_name(match, holder) end

  -- A server that could not read the match has no journal, and leaves the stored one alone. One that
  -- comes with another fence may have another history than the stored one, and must send all of it.
  local has_journal = bytes ~= '' or offset > 0 or action == 'save'
  if offset > 0 and (match.fence ~= fence or match.fence ~= stored_fence) then
    match.size, verdict = 0, 'misplaced'
  elseif action == 'check' or (is_full and action == 'save' and bytes ~= '') then
    verdict = is_full and 'full' or 'deferred'
  elseif has_journal and not extend_journal(match, offset, bytes, file) then
    if match.journal_fence ~= match.fence then match.size = 0 end
    verdict = 'misplaced'
  elseif action == 'hand' then
    set_owner(match, extra, next_fence(match))
  end
  if not verdict and file_list ~= match.file_list then list_files(match, file_list, action) end
  save_match(match, 's:' .. match.id, summary)
  if verdict then return answer(verdict, match) end

  if record ~= '' then call('HSET', MATCHES, 'r:' .. match.id, record) end
  if keyframe ~= '' then call('SET', PREFIX .. 'keyframe:' .. instance, keyframe) end
  if action == 'save' and has_name and match.must_end == 0 then
    call('HSET', MATCHES, 'p:' .. match.id, table.concat(
      { me, digits(match.fence), has_players and 1 or 0, file_list, digits(match.size) }, ' '))
  end
  if action ~= 'end' then return answer('accepted', match) end
  if event_id ~= '' then owe_webhook(event_id, event) end
  finish_match(match, keep_s)
  return answer('accepted', match, tonumber(offer_result(instance, extra, result, 0)))
end

-- A write that Redis refuses fails alone.
local function try_write(...)
  local is_done, outcome = pcall(write_match, ...)
  return is_done and outcome or { err = outcome.err or 'ERR ' .. outcome }
end

-- The arguments are any number of writes, each after the count of its own.
function operations.write(...)
  local arguments, answers, at = { ... }, {}, 1
  while arguments[at] do
    local last = at + arguments[at]
    answers[#answers + 1] = try_write(unpack(arguments, at + 1, last))
    at = last + 1
  end
  return { 'accepted', answers }
end

-- Nearly every write only lengthens a journal, so this decides most of what a fleet costs Redis, and
-- makes as few strings as it can. Each append is its match's ID, its position, the position after it,
-- its bytes and its summary, and has its journal's key next in KEYS. Its answer is 1, or that of a save
-- if the match is not at that position.
function operations.append(...)
  local arguments, fields, answers, changes, changed = { ... }, {}, {}, {}, 0
  for index = 1, #arguments / 5 do fields[index] = 'p:' .. arguments[5 * index - 4] end
  local positions = call('HMGET', MATCHES, unpack(fields))
  for index = 1, #fields do
    local id, position, next_position, bytes, summary = unpack(arguments, 5 * index - 4, 5 * index)
    local pieces = positions[index] == position and not is_full
      and redis.pcall('RPUSHX', KEYS[TABLES + index], bytes)
    if type(pieces) == 'number' and pieces > 0 then
      changes[changed + 1], changes[changed + 2] = fields[index], next_position
      changes[changed + 3], changes[changed + 4] = 's:' .. id, summary
      answers[index], changed = 1, changed + 4
    else
      local fence, has_players, file_list, offset = string.match(position, ' (%d+) (%d) (%x*) (%d+)')
      answers[index] = try_write(string.sub(id, 17), string.sub(id, 1, 16), 'save', fence, offset,
        bytes, has_players, '', summary, file_list, '', '')
    end
  end
  if changed > 0 then call('HSET', MATCHES, unpack(changes)) end
  return { 'accepted', answers }
end

-- While this holds, the match's owner may have yet to put it back.
---@param match Match
---@return boolean
local function may_be_put_back(match)
  return is_refilling() or (not match.owner and now_ms < ledger_number('epoch') + REFILL_MS)
end

-- Whether no server has written the match since the one that had it under this fence.
---@param match Match
---@param fence string
---@return boolean
local function is_unwritten_since(match, fence)
  return is_live(match) and match.journal_fence <= tonumber(fence)
end

-- Answers a server that keeps its copy of a match which has moved. If Redis has gone back to an
-- earlier owner, this one is put back, so that no other takes the match from the older journal.
function operations.confirm(name, instance, fence)
  local match = open_match(name, instance)
  if not is_unwritten_since(match, fence) and (match.owner or outcome_of(instance)) then
    return { 'accepted' }
  end
  if is_live(match) and match.fence < tonumber(fence) and has_lease(me) then
    set_owner(match, me, tonumber(fence))
    save_match(match)
  end
  return { (may_be_put_back(match) or match.fence > tonumber(fence)) and 'deferred' or 'refused' }
end

-- A server that has a copy gets the match if nobody has had it since. Any other gets it if it has been
-- given it, or if the owner's lease has lapsed. A copy is refused once a later owner has written.
function operations.take(name, instance, has_copy, fence, has_players)
  local match = open_match(name, instance)
  if is_refilling() or not has_lease(me) or (has_copy == '1' and may_be_put_back(match)) then
    return answer('deferred', match)
  end
  local outcome = outcome_of(instance)
  local may_take = match.owner and (match.owner == me or not has_lease(match.owner))
  if has_copy == '1' and match.fence <= tonumber(fence) then
    may_take = true
  elseif has_copy == '1' and not is_unwritten_since(match, fence) then
    may_take = false
  elseif has_copy == '1' and not may_take then
    return answer('deferred', match)
  end
  if match.over or (outcome and (outcome.kind ~= 'a' or not match.owner)) or not may_take then
    if outcome and outcome.kind ~= 'a' then discard_match(match) end
    return answer('refused', match)
  end
  set_owner(match, me, math.max(next_fence(match), fence + 1))
  if has_players == '1' then match.played_fence = match.fence end
  local journal = read_journal(PREFIX .. 'journal:' .. instance)
  match.size = #journal
  save_match(match)
  return answer('accepted', match, match.file, call('HGET', MATCHES, 'r:' .. match.id) or '',
    call('GET', PREFIX .. 'keyframe:' .. instance) or '', journal)
end

function operations.find(name, instance, wants_instance, token_id, must_end, waits_until)
  local match, outcome = open_match(name, instance), outcome_of(instance)
  if wants_instance == '0' and not is_live(match) then match = open_named(name) end
  if is_live(match) and (must_end == '1' or tonumber(waits_until) > match.waits_until) then
    match.must_end = math.max(match.must_end, tonumber(must_end))
    match.waits_until = math.max(match.waits_until, tonumber(waits_until))
    save_match(match)
  end
  local known = call('HMGET', LEDGER, 't:' .. token_id, 'n:' .. name, 'f:' .. name)
  local texts = call('HMGET', MATCHES, 'r:' .. match.id, 's:' .. match.id)
  return {
    'accepted', is_refilling() and 1 or 0, known[1] or '', known[2] and 1 or 0,
    known[3] and 1 or 0, outcome and outcome.began or 0, match.owner or '',
    lease_left_ms(match.owner or ''), advert_of(match.owner), match.instance,
    match.over and math.max(1, now_ms - match.over) or 0, texts[1] or '', texts[2] or '',
    match.must_end,
  }
end

-- ---- What dead servers leave, and what has expired ----

---@param server string
local function inherit_webhooks(server)
  for _, rest in ipairs(members_under(WEBHOOKS, server, BATCH)) do
    call('ZREM', WEBHOOKS, server .. rest)
    call('ZADD', WEBHOOKS, 0, me .. INHERITED .. string.sub(rest, 2))
  end
end

-- An event begins with its time, so these come oldest first.
---@return string[][]
local function read_inherited_webhooks()
  local events = {}
  for index, rest in ipairs(members_under(WEBHOOKS, me .. INHERITED, BATCH)) do
    events[index] = { string.match(rest, '(%S+) (.*)') }
  end
  table.sort(events, function(left, right) return left[2] < right[2] end)
  return events
end

function operations.sweep(sends_webhooks, orphan_ms)
  local orphans = {}
  local lapsed =
    call('ZREVRANGEBYSCORE', LEASES, digits(now_ms), '-inf', 'WITHSCORES', 'LIMIT', 0, BATCH)
  for index = 1, #lapsed, 2 do
    local server, lapsed_ms = lapsed[index], now_ms - lapsed[index + 1]
    if server ~= me then
      if sends_webhooks == '1' then inherit_webhooks(server) end
      if #orphans == 0 and orphan_ms ~= '0' and lapsed_ms >= tonumber(orphan_ms) then
        orphans = members_under(INDEX, 'o:' .. server, 8)
      end
      if count_under(INDEX, 'o:' .. server) + count_under(WEBHOOKS, server) == 0 then
        call('ZREM', LEASES, server)
        call('HDEL', ADVERTS, server)
      end
    end
  end
  return { 'accepted', read_inherited_webhooks(), orphans }
end

-- The ledger knows a result for as long as the log has it, so that a second copy is not logged.
local function drop_expired_fields()
  for _, field in ipairs(call('ZRANGEBYSCORE', EXPIRIES, 0, now_s, 'LIMIT', 0, 10 * BATCH)) do
    local kind, key = string.sub(field, 1, 2), string.sub(field, 3)
    local outcome = kind == 'r:' and outcome_of(key)
    if outcome and is_in_log(outcome) then
      call('ZADD', EXPIRIES, now_s + LEDGER_KEPT_S, field)
    else
      call('ZREM', EXPIRIES, field)
      if kind == 'm:' then forget_match(key) end
      if kind == 'l:' then drop_if_unneeded(field) end
      call('HDEL', LEDGER, field)
    end
  end
end

-- The first key has the file's bytes.
---@param entry string
---@return string, string|nil
local function keys_of_entry(entry)
  local kind, name, instance = string.match(entry, '^(%a+):(.*) (%x*)$')
  if kind == 'bundles' then return PREFIX .. 'bundle:' .. name end
  if kind == 'files' then return PREFIX .. 'file:' .. name end
  return PREFIX .. 'journal:' .. instance, PREFIX .. 'keyframe:' .. instance
end

-- Drops what has expired and, above the limit, the oldest finished replays and bundles. The answer
-- has how many went early, and whether to ask again at once.
function operations.prune()
  local entries, keys = call('ZRANGEBYSCORE', FINISHED, 0, now_s, 'LIMIT', 0, BATCH), {}
  local is_early = is_over_limit and #entries == 0
  if is_early then entries = call('ZRANGE', FINISHED, 0, FILES_DROPPED_EARLY - 1) end
  for _, entry in ipairs(entries) do
    for _, key in ipairs({ keys_of_entry(entry) }) do table.insert(keys, key) end
  end
  local request = ask_to_declare(keys)
  if request then return request end
  if #entries > 0 then
    call('DEL', unpack(keys))
    call('ZREM', FINISHED, unpack(entries))
    call('ZREM', INDEX, unpack(entries))
  end
  for _, entry in ipairs(entries) do
    remove_needs(string.match(entry, ' (%x+)$') or string.sub(entry, 1, -2))
  end
  if not is_over_limit then
    call('HDEL', LEDGER, 'full')
  elseif call('EXISTS', FINISHED) == 0 then
    call('HSET', LEDGER, 'full', 1)
  end
  drop_expired_fields()
  local has_more = #entries == BATCH or (is_over_limit and #entries > 0)
  return { 'accepted', is_early and #entries or 0, has_more and 1 or 0 }
end

-- ---- For the admin API ----

-- This and the next give a piece of a list, after the name at which the next piece begins, if any.
function operations.matches(after, fresh_ms)
  local ids, found = members_under(INDEX, 'm:', BATCH, after), {}
  for _, id in ipairs(ids) do
    local owner = open_by_id(id).owner
    local summary, record = unpack(call('HMGET', MATCHES, 's:' .. id, 'r:' .. id))
    if summary and owner ~= me then
      local is_alive = lease_left_ms(owner) > tonumber(fresh_ms)
      table.insert(found, { summary, record or '', advert_of(is_alive and owner) })
    end
  end
  return { 'accepted', #ids == BATCH and ids[BATCH] or '', found }
end

-- In an entry a space follows the name, and "!" comes next after that.
function operations.names(after, kind)
  local entries, keys, names = members_under(INDEX, kind .. ':', 10 * BATCH, after .. '!'), {}, {}
  for index, entry in ipairs(entries) do keys[index] = keys_of_entry(kind .. ':' .. entry) end
  local request = ask_to_declare(keys)
  if request then return request end
  local name
  for index, entry in ipairs(entries) do
    name = string.match(entry, '(.*) ')
    if call('EXISTS', keys[index]) == 1 then table.insert(names, name) end
  end
  return { 'accepted', #entries == 10 * BATCH and name or '', names }
end

-- A cursor beyond both the log and the clock is from another store, so all here is new to it.
function operations.results(after, limit)
  if is_refilling() then return { 'deferred' } end
  local lines
  if after == '' then
    lines = call('ZRANGE', LOG, math.max(1, call('ZCARD', LOG) - limit), -1)
  else
    if tonumber(after) > math.max(now_us, ledger_number('last_cursor')) then after = '0' end
    lines = call('ZRANGEBYSCORE', LOG, '(' .. after, '+inf', 'LIMIT', 0, limit)
    raise('read_cursor', after)
    raise('last_cursor', after)
  end
  if #lines > 0 then raise('read_cursor', string.match(lines[#lines], '%d+')) end
  return { 'accepted', '', lines }
end

function operations.result(instance)
  local outcome = outcome_of(instance)
  local line = outcome and call('ZRANGEBYSCORE', LOG, outcome.cursor, outcome.cursor)[1]
  return { not line and is_refilling() and 'deferred' or 'accepted', line or '' }
end

function operations.file(path)
  local bundle, file = string.match(path, '([^/]*)/(.*)')
  local instance = not bundle and members_under(INDEX, 'replays:' .. path .. ' ', 1)[1]
  if not bundle and not instance then return { 'accepted', '' } end
  local key = PREFIX .. (bundle and 'bundle:' .. bundle or 'journal:' .. instance)
  return ask_to_declare({ key })
    or { 'accepted', bundle and (call('HGET', key, file) or '') or read_journal(key) }
end

-- `hashes` are those of the shared files that it needs. The rest are each file's name and bytes.
function operations.add_bundle(name, keep_s, hashes, ...)
  if is_full then return { 'refused' } end
  local entry = 'bundles:' .. name .. ' '
  call('HSET', keys_of_entry(entry), ...)
  call('EXPIRE', keys_of_entry(entry), keep_s)
  call('ZADD', INDEX, 0, entry)
  call('ZADD', FINISHED, now_s + keep_s, entry)
  for hash in string.gmatch(hashes, '%x+') do add_need('bundles:' .. name, 'files:' .. hash) end
  return { 'accepted' }
end

local is_stale = call('HGET', LEDGER, 'epoch') ~= ARGV[3] or has_lost_renewals()
  or not has_all_tables()
if is_stale and ARGV[1] ~= 'renew' then return { 'stale' } end
return operations[ARGV[1]](unpack(ARGV, 6))
