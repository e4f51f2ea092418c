// Prints a cairn_python_layout for the CPython headers that it is built with.

// clang-format off
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_code.h>
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
// clang-format on

#include "print_layout.h"

#define STATE_BIT(name, member)                   \
  do {                                            \
    PyASCIIObject string;                         \
    unsigned state = 0;                           \
    memset(&string, 0, sizeof(string));           \
    string.state.member = 1;                      \
    memcpy(&state, &string.state, sizeof(state)); \
    FIELD(name, __builtin_ctz(state));            \
  } while (0)

static void print_thread(void) {
  OFFSET(thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION <= 10
  OFFSET(thread_frame, PyThreadState, frame);
#elif PY_MINOR_VERSION <= 12
  OFFSET(thread_frame, PyThreadState, cframe);
  OFFSET(cframe_frame, _PyCFrame, current_frame);
  OFFSET(cframe_previous, _PyCFrame, previous);
#else
  OFFSET(thread_frame, PyThreadState, current_frame);
#endif
}

static void print_frame(void) {
#if PY_MINOR_VERSION <= 10
  OFFSET(frame_head_size, PyFrameObject, f_blockstack);
  OFFSET(frame_code, PyFrameObject, f_code);
  OFFSET(frame_previous, PyFrameObject, f_back);
  OFFSET(frame_position, PyFrameObject, f_lasti);
  OFFSET(frame_generator, PyFrameObject, f_gen);
#if PY_MINOR_VERSION == 10
  // throw() sets f_state too, but only the loop makes this depth negative.
  FIELD(frame_is_running, offsetof(PyFrameObject, f_stackdepth) + 3);
#else
  OFFSET(frame_is_running, PyFrameObject, f_executing);
#endif
#else
  OFFSET(frame_head_size, _PyInterpreterFrame, localsplus);
#if PY_MINOR_VERSION <= 12
  OFFSET(frame_code, _PyInterpreterFrame, f_code);
  OFFSET(frame_previous, _PyInterpreterFrame, previous);
  OFFSET(frame_position, _PyInterpreterFrame, prev_instr);
#else
  OFFSET(frame_code, _PyInterpreterFrame, f_executable);
  OFFSET(frame_previous, _PyInterpreterFrame, previous);
  OFFSET(frame_position, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
  OFFSET(frame_is_entry, _PyInterpreterFrame, is_entry);
#endif
  OFFSET(frame_owner, _PyInterpreterFrame, owner);
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
  OFFSET(frame_bytecode_index, _PyInterpreterFrame, tlbc_index);
#endif
  FIELD(generator_owner, FRAME_OWNED_BY_GENERATOR);
#if PY_MINOR_VERSION >= 14
  FIELD(least_entry_owner, FRAME_OWNED_BY_INTERPRETER);
#elif PY_MINOR_VERSION >= 12
  FIELD(least_entry_owner, FRAME_OWNED_BY_CSTACK);
#endif
#endif
}

static void print_code(void) {
#if PY_MINOR_VERSION <= 10
  FIELD(code_size, sizeof(PyCodeObject));
  OFFSET(code_name, PyCodeObject, co_name);
#else
  OFFSET(code_size, PyCodeObject, co_code_adaptive);
  OFFSET(code_name, PyCodeObject, co_qualname);
#endif
  OFFSET(code_file, PyCodeObject, co_filename);
  OFFSET(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION <= 9
  OFFSET(code_lines, PyCodeObject, co_lnotab);
#else
  OFFSET(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION >= 12
  OFFSET(code_version, PyCodeObject, co_version);
#endif
#if PY_MINOR_VERSION >= 11
  OFFSET(code_first_traceable, PyCodeObject, _co_firsttraceable);
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
  OFFSET(code_bytecode_copies, PyCodeObject, co_tlbc);
#endif
  OFFSET(code_bytecode, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
  OFFSET(copies_entries, _PyCodeArray, entries);
#endif
}

static void print_objects(void) {
  _Static_assert(
      offsetof(PyASCIIObject, length) == offsetof(PyVarObject, ob_size),
      "one field stands for both");
  OFFSET(object_type, PyObject, ob_type);
  OFFSET(object_length, PyVarObject, ob_size);
  OFFSET(type_flags, PyTypeObject, tp_flags);
  OFFSET(type_size, PyTypeObject, tp_basicsize);
  OFFSET(bytes_data, PyBytesObject, ob_sval);
  FIELD(ascii_data, sizeof(PyASCIIObject));
  FIELD(unicode_data, sizeof(PyCompactUnicodeObject));
  OFFSET(string_state, PyASCIIObject, state);
  STATE_BIT(kind_shift, kind);
  STATE_BIT(compact_shift, compact);
  STATE_BIT(ascii_shift, ascii);
#if PY_MINOR_VERSION <= 10
  FIELD(frame_object_size, sizeof(PyFrameObject));
#endif
}

int main(void) {
  printf("    {.minor_version = %d,\n", PY_MINOR_VERSION);
#ifdef Py_GIL_DISABLED
  FIELD(is_free_threaded, 1);
#endif
  print_thread();
  print_frame();
  print_code();
  print_objects();
  printf("    },\n");
}
