-- Adds ARGV[2..] to the set, and replies 1 for each that is new, else 0.
-- ARGV[1] is how many seconds the set must live at least, or 0 if its period never ends.
local SLACK_SECONDS = 60

local key, lifetime = KEYS[1], tonumber(ARGV[1])
-- SCARD fails on a key of another type, even when there is nothing to add.
local is_new = redis.call('SCARD', key) == 0
local added = {}
for place = 2, #ARGV do
  added[place - 1] = redis.call('SADD', key, ARGV[place])
end
if lifetime > 0 and #added > 0 then
  -- A set that someone else left without an expiry stays so.
  local left = redis.call('TTL', key)
  if is_new or (left >= 0 and left <= lifetime) then
    redis.call('EXPIRE', key, lifetime + SLACK_SECONDS)
  end
end
return added
