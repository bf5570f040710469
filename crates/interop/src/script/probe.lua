-- Writes nothing. The reply is the clock in milliseconds, then any stored stride and offset.
local time = redis.call('TIME')
local share = redis.call('HGET', '__nivid_ids_' .. KEYS[1], 'share') or ''
local stride, offset = string.match(share, '^stride (%d+), offset (%d+)$')
return { time[1] * 1000 + math.floor(time[2] / 1000), tonumber(stride), tonumber(offset) }
