-- Walks the chain that `swap.lua` keeps for the prefix ARGV[1], from the key ARGV[2] or else from its
-- start, for up to ARGV[4] keys. The reply is the key to go on from, which is empty at the end, and the
-- keys that start with ARGV[3] with their values. It is nil if the index is not whole.
local function field(name)
  return redis.call('HGET', KEYS[1], name)
end
local writes = field('#writes')
if not writes or field('#indexed') ~= writes then return false end

local key, page = ARGV[2], {}
if key == '' then key = field('#first:' .. ARGV[1]) or '' end
for _ = 1, tonumber(ARGV[4]) do
  if key == '' then break end
  local value = string.sub(key, 1, #ARGV[3]) == ARGV[3] and field(key)
  if value then page[#page + 1] = { key, value } end
  key = field('#after:' .. key)
  if not key then return false end
end
return { key, page }
