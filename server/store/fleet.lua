-- A fleet's store: every operation that a server asks of Redis, each of them atomic.
--
-- ARGV is the operation, the id of the server that asks, the epoch that it knows, the id of its
-- database, how often it has renewed its lease, and the operation's arguments. Each answer is a list
-- that begins with its verdict. The keys are:
--
--     volley:1:ledger                      hash: the epoch, and what must outlast a match; see below
--     volley:1:expiries                    sorted set: a field of the ledger -> when to forget it
--     volley:1:result_log                  sorted set: a result -> its cursor
--     volley:1:{m:NAME}                    the instance that has the name
--     volley:1:{m:NAME}:INSTANCE           hash: owner, fence, size, seats (its record), keyframe...
--     volley:1:{m:NAME}:INSTANCE:journal   stream: the replay's bytes
--     volley:1:leases                      sorted set: server -> when its lease lapses, in ms
--     volley:1:servers                     hash: server -> its addresses, games and room
--     volley:1:owned:SERVER                set of INSTANCE and NAME, joined
--     volley:1:owed:SERVER                 hash: webhook id -> its time and body
--     volley:1:inherited:SERVER            the same, from dead servers, until it has taken them up
--     volley:1:matches                     sorted set of unfinished INSTANCE and NAME, joined
--     volley:1:replays, :bundles           sorted sets of names
--     volley:1:replays:FILE                the key of its journal
--     volley:1:bundles:NAME                hash: file -> bytes
--
-- The ledger has the rows of the servers' databases, as KIND:KEY, and for each database how far it
-- has been copied. Those are one key, so Redis cannot lose the one and keep the other. A server that
-- finds less than it has sent begins a new *epoch*. For a while the fleet is then *refilling*:
-- servers put back what they have, and nothing is concluded from what is missing.
--
-- Version 1 of this layout had no ledger. It kept results in the stream volley:1:results, and tokens
-- in volley:1:{m:NAME}:tokens. Both are moved as they are met.
local FORMAT = 2
local PREFIX = 'volley:1:'
local LEDGER, EXPIRIES, LOG = PREFIX .. 'ledger', PREFIX .. 'expiries', PREFIX .. 'result_log'
local OLD_LOG = PREFIX .. 'old_result_log'
local LEASES, SERVERS, MATCHES = PREFIX .. 'leases', PREFIX .. 'servers', PREFIX .. 'matches'

local RESULTS_MAX = 100000
local LEDGER_KEPT_S = 7 * 86400
local MATCH_KEPT_S = 86400
local TOKEN_KEPT_AFTER_EXPIRY_S = 6 * 3600
local REFILL_MS = 3000 -- Every server that lives has noticed a loss within this time.
local REFILL_STEP_MS = 1000 -- Each further sign of refilling makes it last this much longer.
local DATABASE_KEPT_S = 365 * 86400 -- A database that is forgotten sends all its rows again.
local OWNER_GONE_MS = 10000 -- After its lease has lapsed this long, a victory does not wait for it.
local BATCH = 100 -- This bounds the work of an operation that goes through a collection.
local ENDED_BY_ADMIN = 'ended through the admin API'
local RECORD = 'seats' -- This field of a match has its record, under the name of version 1.
local LOG_MARK = '' -- The log always has this member, so its loss shows.

local call, me, database = redis.call, ARGV[2], ARGV[4]
local RENEWALS = 'renewals:' .. database -- This is a field of the ledger.
local operations = {}

local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)
local now_s = math.floor(now_ms / 1000)

---@param number number
---@return string
local function digits(number)
  return string.format('%.0f', number)
end

-- Early releases of Redis 6.2 give nil, and no empty list, for a key that is missing.
---@return string[]
local function call_for_list(command, ...)
  return call(command, ...) or {}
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
  call('ZADD', EXPIRIES, 'GT', until_s, field)
end

-- Redis can go back to older data and keep its connections, as in a failover behind a proxy.
---@return boolean
local function has_lost_renewals()
  return ledger_number(RENEWALS) < tonumber(ARGV[5])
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
  return server and call('HGET', SERVERS, server) or ''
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
  if #peers < 2 * count then consider(call_for_list('ZRANDMEMBER', LEASES, 4 * count)) end
  return peers
end

-- ---- Matches ----

---@class Match
---@field name string
---@field instance string
---@field key string
---@field owner string|false
---@field fence number
---@field played_fence number The last fence under which the match had a player.
---@field journal_fence number The fence under which the journal was last written.
---@field size number
---@field over string|false When it ended, in ms.
---@field must_end number
---@field waits_until number

---@param name string
---@return string
local function name_key(name)
  return PREFIX .. '{m:' .. name .. '}'
end

---@param name string
---@param instance string
---@return Match
local function open_match(name, instance)
  local key = name_key(name) .. ':' .. instance
  local fields = call('HMGET', key, 'owner', 'fence', 'played_fence', 'journal_fence', 'size',
    'over', 'must_end', 'waits_until')
  local fence = tonumber(fields[2]) or 0
  return {
    name = name, instance = instance, key = key, owner = fields[1], fence = fence,
    played_fence = tonumber(fields[3]) or fence, journal_fence = tonumber(fields[4]) or fence,
    size = tonumber(fields[5]) or 0, over = fields[6], must_end = tonumber(fields[7]) or 0,
    waits_until = tonumber(fields[8]) or 0,
  }
end

---@param match Match
---@return boolean
local function is_live(match)
  return match.owner and not match.over
end

---@param name string
---@return Match
local function open_named(name)
  return open_match(name, call('GET', name_key(name)) or '')
end

---@param name string
local function move_old_tokens(name)
  for _, use in ipairs(call('HVALS', name_key(name) .. ':tokens')) do
    local id, expiry = string.match(use, '(%x+) (%d+)')
    add_token_use(id, use, expiry + TOKEN_KEPT_AFTER_EXPIRY_S)
  end
  call('DEL', name_key(name) .. ':tokens')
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
  local id = match.instance .. match.name
  if match.owner then call('SREM', PREFIX .. 'owned:' .. match.owner, id) end
  call('SADD', PREFIX .. 'owned:' .. owner, id)
  call('ZADD', MATCHES, 0, id)
  call('HSET', match.key, 'owner', owner, 'fence', digits(fence), 'played_fence',
    digits(match.played_fence), 'journal_fence', digits(match.journal_fence))
  if match.over then
    call('HDEL', match.key, 'over')
    call('PERSIST', match.key)
  end
  match.owner, match.fence, match.over = owner, fence, false
end

---@param match Match
local function note_players(match)
  if match.played_fence == match.fence then return end
  call('HSET', match.key, 'played_fence', digits(match.fence))
end

-- `keep_s` is 0 for a journal that stops short of the match's end, and so is no replay.
---@param match Match
---@param keep_s number|string
local function close_match(match, keep_s)
  if not is_live(match) then return end
  local id = match.instance .. match.name
  call('HSET', match.key, 'over', digits(now_ms))
  call('HDEL', match.key, RECORD, 'keyframe')
  call('SREM', PREFIX .. 'owned:' .. match.owner, id)
  call('ZREM', MATCHES, id)
  call('EXPIRE', match.key, MATCH_KEPT_S)
  call('EXPIRE', match.key .. ':journal', keep_s)
  call('EXPIRE', PREFIX .. 'replays:' .. (call('HGET', match.key, 'file') or ''), keep_s)
  if call('GET', name_key(match.name)) == match.instance then
    call('EXPIRE', name_key(match.name), MATCH_KEPT_S)
  end
  move_old_tokens(match.name)
end

---@param key string
---@return string
local function read_journal(key)
  local pieces = {}
  for index, entry in ipairs(call('XRANGE', key, '-', '+')) do pieces[index] = entry[2][2] end
  return table.concat(pieces)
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
  local stream = PREFIX .. 'results'
  for _, entry in ipairs(call('XRANGE', stream, '-', '+', 'COUNT', 10 * BATCH)) do
    enter_old_result(entry[2][2])
    call('XDEL', stream, entry[1])
  end
  for _, line in ipairs(call('ZRANGE', OLD_LOG, 0, 10 * BATCH)) do
    if line ~= LOG_MARK then enter_old_result(line) end
    call('ZREM', OLD_LOG, line)
  end
  if call('XLEN', stream) == 0 then call('DEL', stream) end
  return call('EXISTS', stream, OLD_LOG) == 0
end

-- ---- Renewing, and noticing what is lost ----

-- Servers name the epoch that they last knew. One that has missed none may reuse its cursors.
---@param known_epoch number
---@param has_lost boolean
---@return string epoch
local function update_epoch(known_epoch, has_lost)
  local epoch = ledger_number('epoch')
  if epoch == 0 and call('EXISTS', LOG) == 1 then
    call('ZUNIONSTORE', OLD_LOG, 2, OLD_LOG, LOG, 'AGGREGATE', 'MAX')
    call('DEL', LOG)
  end
  if not call('ZSCORE', LOG, LOG_MARK) then
    call('ZADD', LOG, 0, LOG_MARK)
    call('HSET', LEDGER, 'log', digits(now_us), 'format', FORMAT)
    has_lost, known_epoch = has_lost or epoch > 0, math.max(known_epoch, epoch)
  end
  if epoch == 0 or (has_lost and known_epoch >= epoch) then
    epoch = math.max(now_ms, known_epoch + 1)
    call('HSET', LEDGER, 'epoch', digits(epoch), 'read_cursor', 0)
  end
  if known_epoch < epoch then raise('previous_epoch', known_epoch) end
  if has_lost then raise('refilling_until', now_ms + REFILL_MS) end
  return digits(epoch)
end

-- A log that is new lacks every result, so the count of what has been copied goes with the log.
---@return string
local function copied_field()
  return 'copied:' .. database .. ':' .. (call('HGET', LEDGER, 'log') or '')
end

function operations.renew(copied, last_cursor, advert, lease_ms, fresh_ms, match_count, peer_count,
                          ...)
  if ledger_number('format') > FORMAT then
    return redis.error_reply('its keys are of a later Volley')
  end
  local has_lost = has_lost_renewals() or ledger_number(copied_field()) < tonumber(copied)
  local epoch = update_epoch(tonumber(ARGV[3]), has_lost)
  remember(RENEWALS, digits(ledger_number(RENEWALS) + 1), now_s + LEDGER_KEPT_S)
  call('ZADD', EXPIRIES, 'XX', now_s + DATABASE_KEPT_S, copied_field())
  raise('last_cursor', last_cursor)
  local is_migrated = move_old_results()
  if not is_migrated then raise('refilling_until', now_ms + REFILL_MS) end

  local was_known = call('ZADD', LEASES, digits(now_ms + lease_ms), me) == 0
  call('HSET', SERVERS, me, advert)
  local owned_key, owned = PREFIX .. 'owned:' .. me, {}
  if call('SCARD', owned_key) ~= tonumber(match_count) then owned = call('SMEMBERS', owned_key) end
  return {
    'accepted', tonumber(epoch), ledger_number(RENEWALS), ledger_number(copied_field()),
    ledger_number('last_cursor'), was_known and 1 or 0, is_refilling() and 1 or 0,
    is_migrated and 1 or 0, choose_peers({ ... }, tonumber(peer_count), tonumber(fresh_ms)), owned,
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
      if name then close_match(open_match(name, key), 0) end
    elseif kind == 't' then
      add_token_use(key, value, number)
    elseif kind == 'w' then
      call('HDEL', PREFIX .. 'inherited:' .. me, key)
      call('HSET', PREFIX .. 'owed:' .. me, key, string.format('%016.0f ', number) .. value)
    elseif kind == 'd' then
      call('HDEL', PREFIX .. 'inherited:' .. me, key)
      call('HDEL', PREFIX .. 'owed:' .. me, key)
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
---@param more (string|number)[]|nil
local function answer(verdict, match, more)
  local owner = verdict == 'refused' and not match.over and match.owner ~= me and match.owner
  return {
    verdict, match.fence, match.size, match.must_end, match.waits_until, advert_of(owner),
    unpack(more or {}),
  }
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
  local key = match.key .. ':journal'
  if match.size > 0 and call('EXISTS', key) == 0 then match.size = 0 end
  if match.journal_fence ~= match.fence and offset == 0 then
    call('DEL', key)
    call('HDEL', match.key, 'keyframe')
    match.size = 0
  end
  if offset ~= match.size then return false end
  if bytes ~= '' then call('XADD', key, '*', 'bytes', bytes) end
  if bytes ~= '' and offset == 0 then
    call('SET', PREFIX .. 'replays:' .. file, key)
    call('ZADD', PREFIX .. 'replays', 0, file)
  end
  match.size = offset + #bytes
  call('HSET', match.key, 'size', match.size, 'journal_fence', digits(match.fence), 'file', file)
  return true
end

-- Returns the answer to a write that must not even be looked at.
local function check_preconditions(match, action, extra, result)
  if action == 'create' then
    local holder = open_named(match.name)
    if is_live(holder) and holder.instance ~= extra then return answer('refused', holder) end
    if is_refilling() or not has_lease(me) then return answer('deferred', match) end
    call('SET', name_key(match.name), match.instance)
  elseif action == 'end' then
    local outcome = outcome_of(match.instance)
    if outcome and outcome.digest == redis.sha1hex(result) then
      return answer('accepted', match, { tonumber(outcome.cursor) })
    end
    if is_refilling() then return answer('deferred', match) end
    if not replaces(extra, outcome) then
      if match.owner == me then close_match(match, 0) end
      return answer('refused', match)
    end
  elseif action == 'hand' and not (has_lease(me) and has_lease(extra)) then
    -- A hand-over that has waited out an outage is stale: its match has played on since.
    return answer('deferred', match)
  end
end

-- `extra` is the instance that a new match may displace, a new owner, or the kind of a result.
function operations.write(name, instance, action, fence, offset, bytes, has_players, file, summary,
                          record, keyframe, extra, result, keep_s, event_id, event)
  local match = open_match(name, instance)
  local early_answer = check_preconditions(match, action, extra, result)
  if early_answer then return early_answer end
  local stored_fence = match.fence
  local verdict =
    admit_writer(match, tonumber(fence), has_players == '1', action == 'end' and extra or '')
  if verdict then return answer(verdict, match) end
  if has_players == '1' then note_players(match) end
  if call('GET', name_key(name)) ~= instance and not is_live(open_named(name)) then
    call('SET', name_key(name), instance)
  end

  -- A server that could not read the match has no journal, and leaves the stored one alone. One that
  -- comes with another fence may have another history than the stored one, and must send all of it.
  local has_journal = bytes ~= '' or offset ~= '0' or action == 'save'
  local must_resend = offset ~= '0' and (match.fence ~= tonumber(fence) or match.fence ~= stored_fence)
  if must_resend then call('HSET', match.key, 'size', 0) end
  if must_resend or (has_journal and not extend_journal(match, tonumber(offset), bytes, file)) then
    if must_resend or match.journal_fence ~= match.fence then match.size = 0 end
    return answer('misplaced', match)
  end
  call('HSET', match.key, 'summary', summary)
  if record ~= '' then call('HSET', match.key, RECORD, record) end
  if keyframe ~= '' then call('HSET', match.key, 'keyframe', keyframe) end

  if action == 'hand' then set_owner(match, extra, next_fence(match)) end
  if action ~= 'end' then return answer('accepted', match) end
  if event_id ~= '' then call('HSET', PREFIX .. 'owed:' .. me, event_id, event) end
  close_match(match, keep_s)
  return answer('accepted', match, { tonumber(offer_result(instance, extra, result, 0)) })
end

-- A server that has a copy gets the match if nobody has had it since. Any other gets it if it has
-- been given it, or if the owner's lease has lapsed.
function operations.take(name, instance, has_copy, fence, has_players)
  local match = open_match(name, instance)
  local is_unknown = not match.owner and now_ms < ledger_number('epoch') + REFILL_MS
  if is_refilling() or not has_lease(me) or (has_copy == '1' and is_unknown) then
    return answer('deferred', match)
  end
  local outcome = outcome_of(instance)
  local may_take = match.owner and (match.owner == me or not has_lease(match.owner))
  if has_copy == '1' then may_take = match.fence <= tonumber(fence) or match.owner == me end
  if match.over or (outcome and (outcome.kind ~= 'a' or not match.owner)) or not may_take then
    if match.owner ~= me then call('SREM', PREFIX .. 'owned:' .. me, instance .. name) end
    if outcome and outcome.kind ~= 'a' then close_match(match, 0) end
    return answer('refused', match)
  end
  set_owner(match, me, math.max(next_fence(match), fence + 1))
  if has_players == '1' then note_players(match) end
  local fields = call('HMGET', match.key, 'file', RECORD, 'keyframe')
  local journal = read_journal(match.key .. ':journal')
  call('HSET', match.key, 'size', #journal)
  return answer('accepted', match, { fields[1] or '', fields[2] or '', fields[3] or '', journal })
end

function operations.find(name, instance, wants_instance, token_id, must_end, waits_until)
  local match, outcome = open_match(name, instance), outcome_of(instance)
  if wants_instance == '0' and not is_live(match) then match = open_named(name) end
  if is_live(match) and must_end == '1' then call('HSET', match.key, 'must_end', 1) end
  if is_live(match) and tonumber(waits_until) > match.waits_until then
    call('HSET', match.key, 'waits_until', waits_until)
  end
  move_old_tokens(name)
  local known = call('HMGET', LEDGER, 't:' .. token_id, 'n:' .. name, 'f:' .. name)
  local texts = call('HMGET', match.key, RECORD, 'summary')
  return {
    'accepted', is_refilling() and 1 or 0, known[1] or '', known[2] and 1 or 0,
    known[3] and 1 or 0, outcome and outcome.began or 0, match.owner or '',
    lease_left_ms(match.owner or ''), advert_of(match.owner), match.instance,
    match.over and math.max(1, now_ms - match.over) or 0, texts[1] or '', texts[2] or '',
  }
end

-- ---- What dead servers leave, and what has expired ----

---@param key string
local function inherit_events(key)
  local events = call_for_list('HRANDFIELD', key, BATCH, 'WITHVALUES')
  for index = 1, #events, 2 do
    call('HSET', PREFIX .. 'inherited:' .. me, events[index], events[index + 1])
    call('HDEL', key, events[index])
  end
end

-- An event begins with its time, so these come oldest first.
---@return string[][]
local function read_inherited_events()
  local flat = call_for_list('HRANDFIELD', PREFIX .. 'inherited:' .. me, BATCH, 'WITHVALUES')
  local events = {}
  for index = 1, #flat, 2 do table.insert(events, { flat[index], flat[index + 1] }) end
  table.sort(events, function(left, right) return left[2] < right[2] end)
  return events
end

---@param server string
---@return string[]
local function sample_orphans(server)
  local key, orphans = PREFIX .. 'owned:' .. server, {}
  for _, id in ipairs(call('SRANDMEMBER', key, 8)) do
    local match = open_match(string.sub(id, 17), string.sub(id, 1, 16))
    if is_live(match) and match.owner == server then
      table.insert(orphans, id)
    else
      call('SREM', key, id)
    end
  end
  return orphans
end

-- The ledger knows a result for as long as the log has it, so that a second copy is not logged.
local function drop_expired()
  for _, field in ipairs(call('ZRANGEBYSCORE', EXPIRIES, 0, now_s, 'LIMIT', 0, 10 * BATCH)) do
    local outcome = string.sub(field, 1, 2) == 'r:' and outcome_of(string.sub(field, 3))
    if outcome and is_in_log(outcome) then
      call('ZADD', EXPIRIES, now_s + LEDGER_KEPT_S, field)
    else
      call('HDEL', LEDGER, field)
      call('ZREM', EXPIRIES, field)
    end
  end
  for _, kind in ipairs({ 'replays', 'bundles' }) do
    for _, name in ipairs(call_for_list('ZRANDMEMBER', PREFIX .. kind, BATCH)) do
      if call('EXISTS', PREFIX .. kind .. ':' .. name) == 0 then call('ZREM', PREFIX .. kind, name) end
    end
  end
end

function operations.sweep(sends_webhooks, orphan_ms)
  local orphans = {}
  local lapsed =
    call('ZREVRANGEBYSCORE', LEASES, digits(now_ms), '-inf', 'WITHSCORES', 'LIMIT', 0, BATCH)
  for index = 1, #lapsed, 2 do
    local server, lapsed_ms = lapsed[index], now_ms - lapsed[index + 1]
    local owed, inherited = PREFIX .. 'owed:' .. server, PREFIX .. 'inherited:' .. server
    if sends_webhooks == '1' then
      inherit_events(owed)
      inherit_events(inherited)
    end
    if #orphans == 0 and orphan_ms ~= '0' and lapsed_ms >= tonumber(orphan_ms) then
      orphans = sample_orphans(server)
    end
    if call('EXISTS', PREFIX .. 'owned:' .. server, owed, inherited) == 0 then
      call('ZREM', LEASES, server)
      call('HDEL', SERVERS, server)
    end
  end
  drop_expired()
  return { 'accepted', read_inherited_events(), orphans }
end

-- ---- For the admin API ----

-- This and the next give a piece of a list, after the name at which the next piece begins, if any.
function operations.matches(after, fresh_ms)
  local ids = call('ZRANGEBYLEX', MATCHES, '(' .. after, '+', 'LIMIT', 0, BATCH)
  local found = {}
  for _, id in ipairs(ids) do
    local key = name_key(string.sub(id, 17)) .. ':' .. string.sub(id, 1, 16)
    local summary, record, owner = unpack(call('HMGET', key, 'summary', RECORD, 'owner'))
    if summary and owner ~= me then
      local is_alive = lease_left_ms(owner) > tonumber(fresh_ms)
      table.insert(found, { summary, record or '', advert_of(is_alive and owner) })
    end
  end
  return { 'accepted', #ids == BATCH and ids[BATCH] or '', found }
end

function operations.names(after, kind)
  local names = call('ZRANGEBYLEX', PREFIX .. kind, '(' .. after, '+', 'LIMIT', 0, 10 * BATCH)
  local kept = {}
  for _, name in ipairs(names) do
    if call('EXISTS', PREFIX .. kind .. ':' .. name) == 1 then table.insert(kept, name) end
  end
  return { 'accepted', #names == 10 * BATCH and names[#names] or '', kept }
end

-- A cursor beyond both the log and the clock is from another store, so all here is new to it.
function operations.results(after, limit)
  if not call('ZSCORE', LOG, LOG_MARK) then return { 'stale' } end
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

function operations.file(path)
  local bundle, file = string.match(path, '([^/]*)/(.*)')
  if bundle then return { 'accepted', call('HGET', PREFIX .. 'bundles:' .. bundle, file) or '' } end
  local journal = call('GET', PREFIX .. 'replays:' .. path)
  return { 'accepted', journal and read_journal(journal) or '' }
end

-- The rest of the arguments are each file's name and bytes.
function operations.add_bundle(name, keep_s, ...)
  call('HSET', PREFIX .. 'bundles:' .. name, ...)
  call('EXPIRE', PREFIX .. 'bundles:' .. name, keep_s)
  call('ZADD', PREFIX .. 'bundles', 0, name)
  return { 'accepted' }
end

local is_stale = call('HGET', LEDGER, 'epoch') ~= ARGV[3] or has_lost_renewals()
if is_stale and ARGV[1] ~= 'renew' then return { 'stale' } end
return operations[ARGV[1]](unpack(ARGV, 6))
