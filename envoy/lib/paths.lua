local settings = require("settings")

local paths = {}

-- A header cannot hold NUL, CR or LF, and RE2 matches only UTF-8. While a path is matched, such a byte is
-- stood in for by a private-use character: U+10FF00 plus its value.
local STAND_IN = "\244\143[\188-\191][\128-\191]"

local function stand_in(byte)
  local value = byte:byte()
  return string.char(244, 143, 188 + math.floor(value / 64), 128 + value % 64)
end

local WELL_FORMED = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^[\225-\236\238\239][\128-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

-- `run` is one byte and the continuation bytes after it.
local function as_text(run)
  local character = ""
  if not run:find("^" .. STAND_IN) then
    for _, pattern in ipairs(WELL_FORMED) do
      character = run:match(pattern) or character
    end
  end
  return character .. run:sub(#character + 1):gsub(".", stand_in)
end

function paths.unescape(text)
  return (text:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

local function escape(byte)
  return ("%%%02X"):format(byte:byte())
end

-- The path, and the query with its "?".
function paths.split(target)
  local mark = target:find("?", 1, true)
  if mark then
    return target:sub(1, mark - 1), target:sub(mark)
  end
  return target, ""
end

-- Whether a path is spelt in characters that need no attention, as nearly all are.
function paths.is_plain(path)
  return not path:find("[^%w/_.~!$&'()*+,;=:@%[%]-]")
end

-- The form in which a path is matched, or nil if an escape is malformed.
function paths.for_matching(path)
  if path:gsub("%%%x%x", ""):find("%", 1, true) then
    return nil
  end
  local bytes = settings.use_encoded_path and path or paths.unescape(path)
  return (bytes:gsub("[%z\r\n\128-\255][\128-\191]*", as_text))
end

-- The bytes for which a part of a matched path stands.
function paths.bytes_of(matched)
  return (matched:gsub(STAND_IN, function(character)
    return string.char((character:byte(3) - 188) * 64 + character:byte(4) - 128)
  end))
end

-- As Go prints a URL's path: unchanged if that is legal, else encoded afresh.
function paths.for_full_url(path)
  if paths.is_plain((path:gsub("%%", ""))) then
    return path
  end
  return (paths.unescape(path):gsub("[^%w/_.~$&+,;=:@-]", escape))
end

function paths.count_slashes(text)
  return select(2, text:gsub("/", ""))
end

-- What follows a path's first `count` slashes, in the bytes that were sent.
local function after_slashes(path, count)
  local slashes = path
  if not settings.use_encoded_path and path:find("%", 1, true) then
    slashes = path:gsub("%%2[Ff]", "%%2/")
  end
  local position = 0
  for _ = 1, count do
    position = slashes:find("/", position + 1, true)
    if not position then
      return ""
    end
  end
  return path:sub(position + 1)
end

-- A prefix that was written with a final slash takes that slash with it; any other leaves it.
function paths.without_prefix(path, slashes, takes_slash)
  local rest = after_slashes(path, slashes)
  return takes_slash and rest:byte(1) == 47 and rest or "/" .. rest
end

return paths
