-- Finds the shard of the route table that answers for a path: the one with the longest prefix of it.
local current = {}

local function load(version, shards)
  local seen, lengths = {}, {}
  for prefix in pairs(shards) do
    if not seen[#prefix] then
      seen[#prefix] = true
      lengths[#lengths + 1] = #prefix
    end
  end
  table.sort(lengths)
  return { version = version, shards = shards, lengths = lengths }
end

-- The directory is the metadata of the route that a request matches first. That route's name is its version.
return function(handle, info, path)
  local version = info:routeName()
  if version ~= current.version then
    local shards = handle:route():metadata():get("shards")
    if not shards then
      return nil
    end
    current = load(version, shards)
  end
  for index = #current.lengths, 1, -1 do
    local shard = current.shards[path:sub(1, current.lengths[index])]
    if shard then
      return shard
    end
  end
end
