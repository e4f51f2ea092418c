#include "userspace/events/runtime_events.h"

#include <bit>

#include "cairn/record.h"
#include "userspace/base/byte_reader.h"

namespace cairn {
namespace {

Definition::Part ReadPart(const cairn_definition_part& part,
                          ByteReader& reader) {
  if (!std::has_single_bit(part.character_size) || part.character_size > 4) {
    reader.Fail();
  }
  return {reader.Bytes(part.size), part.character_size, part.is_cut != 0};
}

}  // namespace

std::optional<Definition> DecodeDefinition(absl::string_view record) {
  if (record.empty() || record[0] != CAIRN_RECORD_DEFINITION)
    return std::nullopt;
  ByteReader reader(record);
  const auto head = reader.Read<cairn_definition>();
  const auto part = [&](cairn_source source) {
    return ReadPart(head.parts[source], reader);
  };
  const Definition definition{.pid = head.pid,
                              .address_space = head.address_space,
                              .runtime = head.runtime,
                              .variant = head.variant,
                              .traits = head.traits,
                              .key = head.key,
                              .first_line = head.first_line,
                              .owner = part(CAIRN_OWNER),
                              .name = part(CAIRN_NAME),
                              .file = part(CAIRN_FILE),
                              .lines = part(CAIRN_LINES),
                              .absent_name = head.absent_name};
  if (!reader.ok() || !reader.empty()) return std::nullopt;
  return definition;
}

std::optional<RuntimeStack> DecodeRuntimeStack(absl::string_view bytes,
                                               size_t native_frames) {
  if (bytes.empty()) return RuntimeStack();
  const auto head = ByteReader(bytes).Read<cairn_runtime_stack>();
  const bool is_in_vm = head.outcome == CAIRN_RUNTIME_IN_VM;
  if (head.frame_count == 0 || is_in_vm) native_frames = 0;
  if (bytes.size() !=
      8 * cairn_runtime_words(head.frame_count, native_frames)) {
    return std::nullopt;
  }
  const char* after_head = bytes.data() + sizeof(head);
  if (is_in_vm) {
    return RuntimeStack{
        .head = head,
        .vm_frames = {reinterpret_cast<const cairn_vm_frame*>(after_head),
                      head.frame_count}};
  }
  const auto* frames = reinterpret_cast<const cairn_runtime_frame*>(after_head);
  return RuntimeStack{
      head,
      {frames, head.frame_count},
      {reinterpret_cast<const uint32_t*>(frames + head.frame_count),
       native_frames}};
}

}  // namespace cairn
