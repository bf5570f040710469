-- Behaves as redis-id-generator is described, with stride 3 and offset 1: it counts in a key for
-- each millisecond, keeps that for 5 ms, and spins while the millisecond is full.
local shard = (KEYS[2] or 0) % 4096
while true do
  local clock = redis.call('TIME')
  local name = table.concat({ '__idgenerator', KEYS[1], shard, clock[1], math.floor(clock[2] / 1000) }, '_')
  local sequence = redis.call('INCRBY', name, 3) + 1
  redis.call('PEXPIRE', name, 5)
  if sequence < 1024 then
    return { clock[1] + 0, clock[2] + 0, shard, sequence }
  end
end
