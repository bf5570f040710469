-- Deletes the field ARGV[1] if its value is ARGV[2]. The reply is 1 if so, 0 if not, and -1 if this
-- user may not. It counts as a write. The index may keep a key that has no record, so it stays whole.
local hash = KEYS[1]
-- No field has this name, so this only tries the right.
local tried = redis.pcall('HDEL', hash, '#')
if type(tried) == 'table' then
  if string.find(tried.err, 'ACL') or string.find(tried.err, 'user executing') then return -1 end
  return tried
end
if redis.call('HGET', hash, ARGV[1]) ~= ARGV[2] then return 0 end
local before = redis.call('HGET', hash, '#writes')
local writes = string.format('%d', (tonumber(before) or 0) + 1)
redis.call('HDEL', hash, ARGV[1])
redis.call('HSET', hash, '#writes', writes)
if before and redis.call('HGET', hash, '#indexed') == before then
  redis.call('HSET', hash, '#indexed', writes)
end
return 1
