-- The server's time as seconds and microseconds, or false if this user may not ask for it. The ACL is
-- asked first, because Redis logs every command that an ACL denies.
local asked, allowed = pcall(redis.acl_check_cmd, 'TIME')
local time = (allowed or not asked) and redis.pcall('TIME')
return type(time) == 'table' and not time.err and time
