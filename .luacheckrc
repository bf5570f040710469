-- Every Lua file here runs inside Redis.
std = 'lua51'
read_globals = { 'ARGV', 'KEYS', 'redis', 'struct' }
