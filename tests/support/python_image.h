#ifndef CAIRN_TESTS_SUPPORT_PYTHON_IMAGE_H_
#define CAIRN_TESTS_SUPPORT_PYTHON_IMAGE_H_

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "bpf/runtimes/python/layouts.h"
#include "thread_storage.h"
#include "userspace/runtimes/native_runtime_walker.h"
#include "userspace/runtimes/runtime.h"

namespace cairn::test {

// The memory of a made-up interpreter, for damage that no real one would live
// through. Its one thread is in outer(), which has called inner().
class PythonImage {
 public:
  static constexpr uint64_t kStart = 0x100000;
  static constexpr uint64_t kThreadPointer = kStart + 1024;

  struct Walk {
    cairn_runtime_stack head;
    std::vector<cairn_runtime_frame> frames;
    std::map<uint64_t, RuntimeFunction> functions;
  };

  explicit PythonImage(size_t variant) : at_(cairn_python_layouts[variant]) {
    string_type_ = Type(1 << 28, 0);
    bytes_type_ = Type(1 << 27, 0);
    code_type_ = Type(0, at_.code_size);
    frame_type_ = Type(0, at_.frame_object_size);
    uint64_t frame = 0;
    if (at_.least_entry_owner != 0) {
      frame = New(at_.frame_head_size);
      Put(frame + at_.frame_owner, at_.least_entry_owner);
    }
    frame = Frame("outer", frame);
    if (at_.frame_is_entry != 0) Put(frame + at_.frame_is_entry, true);
    frame = Frame("inner", frame);
    if (at_.cframe_previous != 0) {
      const uint64_t cframe = New(24);
      Put(cframe + at_.cframe_frame, frame);
      Put(cframe + at_.cframe_previous, New(24));
      frame = cframe;
    }
    const uint64_t thread = New(192);
    Put(thread + at_.thread_id, kThreadPointer);
    Put(thread + at_.thread_frame, frame);
    Put(kThreadPointer + CAIRN_ARCH_STATIC_TLS, thread);
    bytes_.resize(bytes_.size() + 1024);
  }

  // Outside the image, it does nothing.
  template <typename T>
  void Put(uint64_t address, T value) {
    if (!Holds(address, sizeof(T))) return;
    std::memcpy(&bytes_[address - kStart], &value, sizeof(T));
    fields_.push_back(address);
  }

  // The addresses that have been put.
  const std::vector<uint64_t>& fields() const { return fields_; }

  Walk Walked(uint32_t max_depth) const {
    Walk walk;
    const auto read = [&](uint64_t address, void* to, size_t size) {
      if (!Holds(address, size)) return false;
      std::memcpy(to, &bytes_[address - kStart], size);
      return true;
    };
    const auto is_defined = [&](uint64_t key) {
      return walk.functions.contains(key);
    };
    const auto define = [&](const Definition& definition) {
      walk.functions[definition.key] =
          RuntimeWithId(definition.runtime)->Decode(definition);
    };
    walk.head = WalkRuntime({kThreadPointer, 0, read, is_defined, define},
                            max_depth, walk.frames)
                    .head;
    return walk;
  }

 private:
  bool Holds(uint64_t address, size_t size) const {
    return size <= bytes_.size() && address - kStart <= bytes_.size() - size;
  }

  uint64_t New(size_t size) {
    const uint64_t address = kStart + bytes_.size();
    bytes_.resize(bytes_.size() + (size + 15) / 8 * 8);
    return address;
  }

  uint64_t Type(uint64_t flags, uint64_t size) {
    const uint64_t type = New(at_.type_flags + 8);
    Put(type + at_.type_flags, flags);
    Put(type + at_.type_size, size);
    return type;
  }

  uint64_t Object(uint64_t type, size_t head, const std::string& contents) {
    const uint64_t object = New(head + contents.size());
    Put(object + at_.object_type, type);
    Put(object + at_.object_length, contents.size());
    bytes_.replace(object - kStart + head, contents.size(), contents);
    return object;
  }

  uint64_t String(const std::string& text) {
    const uint64_t string = Object(string_type_, at_.ascii_data, text);
    Put(string + at_.string_state,
        1 << at_.kind_shift | 1 << at_.compact_shift | 1 << at_.ascii_shift);
    return string;
  }

  uint64_t Frame(const std::string& name, uint64_t previous) {
    const uint64_t code = Object(code_type_, at_.code_size, "bytecode");
    Put(code + at_.code_name, String(name));
    Put(code + at_.code_file, String("app.py"));
    Put(code + at_.code_lines, Object(bytes_type_, at_.bytes_data, "\xef\x02"));
    Put(code + at_.code_first_line, 7);
    const uint64_t frame = New(at_.frame_head_size);
    if (at_.frame_object_size != 0) Put(frame + at_.object_type, frame_type_);
    Put(frame + at_.frame_code, code);
    Put(frame + at_.frame_previous, previous);
    Put(frame + at_.frame_position,
        at_.code_bytecode == 0 ? 2 : code + at_.code_bytecode + 2);
    return frame;
  }

  cairn_python_layout at_;
  // It begins with the thread's own storage.
  std::string bytes_ = std::string(4096, '\0');
  std::vector<uint64_t> fields_;
  uint64_t string_type_;
  uint64_t bytes_type_;
  uint64_t code_type_;
  uint64_t frame_type_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_PYTHON_IMAGE_H_
