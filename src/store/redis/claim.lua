-- Lua's numbers are doubles, so marks stay strings and only Redis adds to them.
local floor, count, max_id, last_full_start, first_failing_start, create = unpack(ARGV)

local function above(a, b)
  return #a > #b or (#a == #b and a > b)
end

local mark = redis.call('GET', KEYS[1])
if not mark then
  if create == '0' then return false end
  mark = '0'
end
if not (mark == '0' or mark:match('^[1-9]%d*$')) or above(mark, '9223372036854775807') then
  return redis.error_reply('NOTAMARK')
end

local start = above(floor, mark) and floor or mark
-- SET also clears any expiry, which would lose the mark.
if not above(first_failing_start, start) then
  redis.call('SET', KEYS[1], start)
elseif above(start, last_full_start) then
  redis.call('SET', KEYS[1], max_id)
else
  redis.call('SET', KEYS[1], start)
  redis.call('INCRBY', KEYS[1], count)
end
return start
