-- Finds a function's record in a shard of the internal listener, which lists them all by path.
local memo = require("lib.memo")

-- Envoy copies all of the metadata that a script asks for, so each shard's list is kept until its version changes.
local kept = memo(function()
  return {}
end)

-- `path` ends in a slash.
return function(handle, shard, path)
  local listing, version = kept(shard), handle:metadata():get("version")
  if not version then
    return nil
  elseif listing.version ~= version then
    listing.version, listing.records = version, handle:virtualHost():metadata():get("functions")
  end
  local short, further = path:match("^(/[^/]*/[^/]*/)([^/]*/?)")
  return short and (listing.records[short .. further] or listing.records[short])
end
