-- One claim on the mark at KEYS[1]. Returns the lease's start, or false if there is no mark and none may
-- be created. Lua's numbers are doubles, so marks stay strings and only Redis adds to them.
local floor, count, max_id, last_full_start, first_failing_start, create, holds = unpack(ARGV)
local LARGEST = '9223372036854775807'

local function above(a, b)
  return #a > #b or (#a == #b and a > b)
end

-- A plain SET also clears the key's expiry, which is wanted: a key that expires loses its mark. Only the
-- trial of `idgen check` passes further arguments, to make its own key expire.
local function set(value)
  redis.call('SET', KEYS[1], value, unpack(ARGV, 8))
end

-- A replica with replica-read-only off takes writes that its primary never sees. The ACL is asked
-- first, because Redis logs every command that an ACL denies.
local asked, allowed = pcall(redis.acl_check_cmd, 'INFO', 'replication')
local replication = (allowed or not asked) and redis.pcall('INFO', 'replication')
if type(replication) == 'string' and replication:find('\nrole:slave', 1, true) then
  return redis.error_reply('READONLY the server is a replica')
end

local stored = redis.call('GET', KEYS[1])
if not stored and create == '0' then
  -- A replica may only be behind, so it must not say that a key is missing. This SET changes nothing, but fails there.
  redis.call('SET', KEYS[1], '0', 'XX')
  return false
end
local mark = stored or '0'
if not (mark == '0' or mark:match('^[1-9]%d*$')) or above(mark, LARGEST) then
  return redis.error_reply('NOTAMARK')
end

local start = above(floor, mark) and floor or mark
local gets_ids = count ~= '0' and above(first_failing_start, start)
if gets_ids and above(start, last_full_start) then
  set(max_id)
elseif gets_ids then
  set(start)
  redis.call('INCRBY', KEYS[1], count)
elseif start ~= stored then
  set(start)
else
  -- Nothing moves, so the key keeps its expiry: it may be another program's. With NX this SET changes
  -- nothing, but fails wherever a lease would, so a server that takes no writes never seems well.
  redis.call('SET', KEYS[1], start, 'NX')
end

-- With holds=next, other programs hand out the stored number itself, so it must be above the lease
-- and the floor.
if holds == 'next' and (gets_ids or (start == floor and floor ~= '0')) then
  local in_use = redis.call('GET', KEYS[1])
  if in_use ~= LARGEST then
    set(in_use)
    redis.call('INCRBY', KEYS[1], 1)
  end
end
return start
