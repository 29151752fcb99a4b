-- Finds the one struct of a C type that all of Envoy's Lua states share. Each worker has a state for each script, and
-- for each route table. The struct begins as zeros. A running Envoy may get a script from a newer control plane, so a
-- type's `version` must change whenever its fields or their sizes do.
local ffi = require "ffi"

ffi.cdef([[
  typedef struct { const char *text; size_t length; } registry_key;
  bool envoy_dynamic_module_callback_get_shared_data(registry_key, void **);
  bool envoy_dynamic_module_callback_register_shared_data(registry_key, void *);
  void *calloc(size_t, size_t);
]])
local C = ffi.C

-- Envoy keeps this registry for its dynamic modules. Its main thread runs a script before any worker does, so only one
-- thread ever registers. Only the build for Linux is known to export it, so elsewhere each state has its own struct.
return function(type_name, version)
  if ffi.os ~= "Linux" then
    return ffi.new(type_name)
  end
  local name = "fission-envoy/" .. type_name .. "/" .. version
  local key, found = ffi.new("registry_key", name, #name), ffi.new("void *[1]")
  if not C.envoy_dynamic_module_callback_get_shared_data(key, found) then
    found[0] = C.calloc(1, ffi.sizeof(type_name))
    C.envoy_dynamic_module_callback_register_shared_data(key, found[0])
  end
  return ffi.cast(type_name .. " *", found[0])
end
