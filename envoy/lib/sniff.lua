-- The type that Go gives a body which has none: a part of https://mimesniff.spec.whatwg.org/.
local HTML_OPENINGS = {}
for tag in ("html head script iframe h1 div font table a style title b body br p !--"):gmatch("%S+") do
  HTML_OPENINGS[tag] = true
end

local SIGNATURES = {
  { "^[\t\n\f\r ]*<%?xml", "text/xml; charset=utf-8" },
  { "^%%PDF%-", "application/pdf" },
  { "^%%!PS%-Adobe%-", "application/postscript" },
  { "^\254\255..", "text/plain; charset=utf-16be" },
  { "^\255\254..", "text/plain; charset=utf-16le" },
  { "^\239\187\191.", "text/plain; charset=utf-8" },
  { "^%z%z[\1\2]%z", "image/x-icon" },
  { "^BM", "image/bmp" },
  { "^GIF8[79]a", "image/gif" },
  { "^RIFF....WEBPVP", "image/webp" },
  { "^\137PNG\r\n\26\n", "image/png" },
  { "^\255\216\255", "image/jpeg" },
  { "^FORM....AIFF", "audio/aiff" },
  { "^ID3", "audio/mpeg" },
  { "^OggS%z", "application/ogg" },
  { "^MThd%z%z%z\6", "audio/midi" },
  { "^RIFF....AVI ", "video/avi" },
  { "^RIFF....WAVE", "audio/wave" },
  { "^\26\69\223\163", "video/webm" },
  { "^" .. ("."):rep(34) .. "LP", "application/vnd.ms-fontobject" },
  { "^%z\1%z%z", "font/ttf" },
  { "^OTTO", "font/otf" },
  { "^ttcf", "font/collection" },
  { "^wOFF", "font/woff" },
  { "^wOF2", "font/woff2" },
  { "^\31\139\8", "application/x-gzip" },
  { "^PK\3\4", "application/zip" },
  { "^Rar!\26\7\1?%z", "application/x-rar-compressed" },
  { "^%zasm", "application/wasm" },
}

local function is_html(start)
  local opening = start:lower():match("^[\t\n\f\r ]*<(.*)") or ""
  return HTML_OPENINGS[opening:match("^([^ >]*)[ >]")] or opening:find("^!doctype html[ >]")
end

-- Whether the first box lists a brand that begins with "mp4". The word at 12 is a version, not a brand.
local function is_mp4(start)
  local high, low = start:match("^%z%z(.)(.)ftyp")
  local size = high and high:byte() * 256 + low:byte() or 0
  if size > #start or size % 4 ~= 0 then
    return false
  end
  for offset = 8, size - 4, 4 do
    if offset ~= 12 and start:sub(offset + 1, offset + 3) == "mp4" then
      return true
    end
  end
  return false
end

return function(body)
  local start = body:getBytes(0, math.min(body:length(), 512))
  if is_html(start) then
    return "text/html; charset=utf-8"
  elseif is_mp4(start) then
    return "video/mp4"
  end
  for _, signature in ipairs(SIGNATURES) do
    if start:find(signature[1]) then
      return signature[2]
    end
  end
  return start:find("[%z\1-\8\11\14-\26\28-\31]") and "application/octet-stream" or "text/plain; charset=utf-8"
end
