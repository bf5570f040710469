-- Stores ARGV[2] in the field ARGV[1]. ARGV[3] is the expected value with '=' before it, or empty
-- if the field must be absent. The count of writes lets a running process see that the hash went back.
--
-- It also keeps the index: for each of the prefixes from ARGV[5] on, a chain of its keys. '#first:PREFIX'
-- has the newest, and '#after:KEY' the one that came before. The index is whole while '#indexed'
-- equals the count of writes. ARGV[4] is 'mend' if it may be made whole now, 'remake' if it must be,
-- and otherwise empty.
if redis.replicate_commands then redis.replicate_commands() end

local hash, key, upkeep = KEYS[1], ARGV[1], ARGV[4]
local function field(name)
  return redis.call('HGET', hash, name)
end
if field(key) ~= (ARGV[3] ~= '' and string.sub(ARGV[3], 2)) then return 0 end
local before = field('#writes')
local writes = string.format('%d', (tonumber(before) or 0) + 1)
redis.call('HSET', hash, key, ARGV[2], '#writes', writes)

local function index(name)
  for place = 5, #ARGV do
    local prefix = ARGV[place]
    if string.sub(name, 1, #prefix) == prefix and not field('#after:' .. name) then
      local first = '#first:' .. prefix
      redis.call('HSET', hash, '#after:' .. name, field(first) or '', first, name)
    end
  end
end

local function index_all()
  -- First letters are enough to leave the counts out.
  local letters, cursor = '', '0'
  for place = 5, #ARGV do letters = letters .. string.sub(ARGV[place], 1, 1) end
  repeat
    local page = redis.call('HSCAN', hash, cursor, 'MATCH', '[' .. letters .. ']*', 'COUNT', 1000)
    for place = 1, #page[2], 2 do index(page[2][place]) end
    cursor = page[1]
  until cursor == '0'
end

-- The record is stored, whatever becomes of the index.
pcall(function()
  if before and field('#indexed') == before and upkeep ~= 'remake' then
    index(key)
  elseif upkeep ~= '' then
    index_all()
  else
    return
  end
  redis.call('HSET', hash, '#indexed', writes)
end)
return 1
