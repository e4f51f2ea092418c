// JavaScript calls this, and this calls JavaScript. Node-API is a stable
// interface, so these few declarations spare the tests Node's headers.

#include <stddef.h>

typedef void* handle;
typedef handle (*callback)(handle env, handle call);
int napi_get_cb_info(handle env, handle call, size_t* count, handle* arguments,
                     handle* receiver, void** data);
int napi_call_function(handle env, handle receiver, handle function,
                       size_t count, const handle* arguments, handle* result);
int napi_create_function(handle env, const char* name, size_t length,
                         callback function, void* data, handle* result);
int napi_set_named_property(handle env, handle object, const char* name,
                            handle value);

__attribute__((noinline)) static void native_burn(void) {
  for (volatile int i = 0; i < 1000; ++i) continue;
}

static handle through_native(handle env, handle call) {
  size_t count = 1;
  handle function = NULL;
  handle receiver = NULL;
  handle result = NULL;
  napi_get_cb_info(env, call, &count, &function, &receiver, NULL);
  native_burn();
  napi_call_function(env, receiver, function, 0, NULL, &result);
  return result;
}

handle napi_register_module_v1(handle env, handle exports) {
  handle function = NULL;
  napi_create_function(env, "", 0, through_native, NULL, &function);
  napi_set_named_property(env, exports, "throughNative", function);
  return exports;
}
