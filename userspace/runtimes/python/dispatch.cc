#include "userspace/runtimes/python/dispatch.h"

#include "userspace/runtimes/runtime.h"

// The names are those that CPython 3.8 to 3.15 have on the native stack between
// a caller and its callee, inlined functions included. A function that does
// work of its own around the call, such as list_sort_impl, is not among them.

namespace cairn::python {
namespace {

constexpr absl::string_view kPrefixes[] = {
    // The loop. Built for tail calls, it has a function for each instruction.
    "PyEval_Eval*", "_PyEval_Eval*", "_PyEval_Vector*", "_TAIL_CALL_*",
    // The trampolines of `python -X perf`, which repeat a function's name.
    "py::*", "py_trampoline_evaluator*", "_Py_trampoline_func_start*",
    // Calls.
    "PyObject_Vectorcall*", "_PyObject_Vectorcall*", "_PyObject_FastCall*",
    "PyObject_CallFunction*", "_PyObject_CallFunction*", "PyObject_CallMethod*",
    "_PyObject_CallMethod*", "_PyObject_CallNoArg*",
    "_PyObject_MaybeCallSpecial*", "PyEval_Call*", "_PyVectorcall_Call*",
    "_Py_VectorCall*", "_Py_BuiltinCall*", "_Py_CallBuiltin*",
    "_PyCallMethodDescriptor*", "cfunction_vectorcall_*", "cfunction_call*",
    "method_vectorcall*", "maybe_call_special_*", "call_unbound*",
    // From an operator to the method that implements it, and back.
    "PyNumber_*", "slot_tp_*", "_Py_slot_tp_*", "slot_nb_*", "slot_sq_*",
    "slot_mp_*", "slot_am_*", "wrapperdescr_*",
    // Resuming generators and coroutines.
    "gen_send*", "gen_throw*", "gen_iternext*", "async_gen_asend_*",
    "async_gen_athrow_*", "coro_wrapper_*"};

constexpr absl::string_view kNames[] = {
    // Calls.
    "PyCFunction_Call", "PyObject_Call", "PyObject_CallNoArgs",
    "PyObject_CallObject", "PyObject_CallOneArg", "PyVectorcall_Call",
    "_PyFunction_Vectorcall", "_PyObject_Call", "_PyObject_CallOneArg",
    "_PyObject_Call_Prepend", "_PyObject_MakeTpCall", "call_function",
    "call_maybe", "call_method", "callmethod", "do_call_core",
    "function_code_fastcall", "object_vacall", "partial_call",
    "partial_fastcall", "partial_vectorcall", "type_call", "type_vectorcall",
    "vectorcall_maybe", "vectorcall_method", "vectorcall_unbound", "wrap_call",
    "wrap_init", "wrapper_call",
    // Attributes, which may be properties.
    "PyObject_GenericGetAttr", "PyObject_GenericSetAttr", "PyObject_GetAttr",
    "PyObject_GetOptionalAttr", "PyObject_SetAttr",
    "_PyObject_GenericGetAttrWithDict", "_PyObject_GenericSetAttrWithDict",
    "_PyObject_GetAttrStackRef", "_PyObject_GetMethod",
    "_PyObject_GetMethodStackRef", "_PyObject_LookupAttr", "call_attribute",
    "property_descr_get", "property_descr_set",
    // Operators.
    "PyObject_DelItem", "PyObject_GetItem", "PyObject_IsTrue",
    "PyObject_RichCompare", "PyObject_RichCompareBool", "PyObject_SetItem",
    "PySequence_Contains", "binary_iop", "binary_iop1", "binary_op",
    "binary_op1", "cmp_outcome", "do_richcompare", "ternary_op",
    // Iterators, generators and coroutines.
    "PyIter_Next", "PyIter_Send", "PyObject_GetIter", "PyGen_am_send",
    "_PyAsyncGenASend_Send", "_PyEval_GetIter",
    "_PyForIter_VirtualIteratorNext", "_PyGen_Send", "_PyIter_Send",
    "_gen_throw", "builtin_next", "gen_close", "gen_close_iter", "iternext"};

}  // namespace

bool IsDispatch(absl::string_view function) {
  return IsNamedIn(function, kNames) || IsNamedIn(function, kPrefixes);
}

}  // namespace cairn::python
