#include "userspace/runtimes/hotspot/layout.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/exported_symbol.h"

namespace cairn::hotspot {
namespace {

// The tables give offsets, but not what a release has changed in the meaning of
// a field. So only releases that have been checked are read.
constexpr int kReleases[] = {11, 17, 21, 25};

constexpr const char* kExportNames[] = {
    "Structs",
    "StructEntryArrayStride",
    "StructEntryTypeNameOffset",
    "StructEntryFieldNameOffset",
    "StructEntryIsStaticOffset",
    "StructEntryOffsetOffset",
    "StructEntryAddressOffset",
    "Types",
    "TypeEntryArrayStride",
    "TypeEntryTypeNameOffset",
    "TypeEntrySizeOffset",
};

// The JVM's tables. "Class::field" gives a field's offset, or a static one's
// address, and "Class" the class's size.
class Tables {
 public:
  Tables(const Exports& exports, uint64_t bias, ProcessMemory& memory)
      : memory_(memory) {
    for (const auto& [name, address] : exports) {
      exported_[name] = memory.Get(bias + address.value());
    }
    ForEachEntry("Struct", [&](const std::string& type, const auto& word) {
      const bool is_static = static_cast<uint32_t>(word("IsStatic")) != 0;
      values_[absl::StrCat(type, "::", memory.CString(word("FieldName")))] =
          word(is_static ? "Address" : "Offset");
    });
    ForEachEntry("Type", [&](const std::string& type, const auto& word) {
      values_[type] = word("Size");
    });
  }

  bool Has(absl::string_view name) const { return values_.contains(name); }
  uint64_t operator[](absl::string_view name) {
    if (!Has(name)) missing_ = std::string(name);
    return Has(name) ? values_.at(name) : 0;
  }
  // The value of a static field, or of one in the object at `address`.
  template <typename T = uint64_t>
  T Get(absl::string_view name, uint64_t address = 0) {
    return memory_.Get<T>(address + (*this)[name]);
  }
  // A name that was asked for in vain, if any.
  const std::string& missing() const { return missing_; }

 private:
  void ForEachEntry(absl::string_view kind, auto visit) {
    constexpr uint64_t kMostEntries = 2048;
    const std::string prefix = absl::StrCat(kind, "Entry");
    const uint64_t stride = exported_[prefix + "ArrayStride"] % 256;
    const std::string table = memory_.Bytes(exported_[absl::StrCat(kind, "s")],
                                            kMostEntries * stride);
    uint64_t type_address = 0;
    std::string type;
    for (size_t at = 0; at < table.size(); at += stride) {
      const auto word = [&](absl::string_view field) {
        ByteReader reader(table);
        reader.Seek(at + exported_[absl::StrCat(prefix, field, "Offset")]);
        return reader.U64();
      };
      const uint64_t address = word("TypeName");
      if (address == 0) return;
      if (address != type_address) type = memory_.CString(address);
      type_address = address;
      visit(type, word);
    }
  }

  ProcessMemory& memory_;
  absl::flat_hash_map<std::string, uint64_t> exported_;
  absl::flat_hash_map<std::string, uint64_t> values_;
  std::string missing_;
};

void ReadBlobOffsets(Tables& tables, Layout& layout) {
  cairn_hotspot& jvm = layout.walked;
  jvm.block_size = tables["HeapBlock"];
  jvm.block_length = tables["HeapBlock::Header::_length"];
  jvm.block_used = tables["HeapBlock::Header::_used"];
  jvm.nmethod_size = tables["nmethod"];
  const auto in_block = [&](absl::string_view field) -> uint16_t {
    return jvm.block_size + tables[field];
  };
  jvm.blob_size = in_block("CodeBlob::_size");
  jvm.blob_name = in_block("CodeBlob::_name");
  jvm.header_size = in_block("CodeBlob::_header_size");
  jvm.frame_size = in_block("CodeBlob::_frame_size");
  jvm.frame_complete = in_block("CodeBlob::_frame_complete_offset");
  jvm.compile_id = in_block("nmethod::_compile_id");
  jvm.original_pc = in_block("nmethod::_orig_pc_offset");
  layout.pcs_offset = in_block("nmethod::_scopes_pcs_offset");
  jvm.has_compact_blobs = !tables.Has("CompiledMethod");
  if (jvm.has_compact_blobs) {
    jvm.code_start = in_block("CodeBlob::_code_offset");
    jvm.deopt_handler = in_block("nmethod::_deopt_handler_offset");
    jvm.deopt_mh_handler = in_block("nmethod::_deopt_mh_handler_offset");
    layout.method = in_block("nmethod::_method");
    layout.pcs_end_offset = in_block("nmethod::_scopes_data_offset");
    layout.immutable_data = in_block("nmethod::_immutable_data");
    layout.mutable_data = in_block("CodeBlob::_mutable_data");
    layout.relocation_size = in_block("CodeBlob::_relocation_size");
  } else {
    jvm.code_start = in_block("CodeBlob::_code_begin");
    jvm.deopt_handler = in_block("CompiledMethod::_deopt_handler_begin");
    jvm.deopt_mh_handler = in_block("CompiledMethod::_deopt_mh_handler_begin");
    layout.method = in_block("CompiledMethod::_method");
    layout.pcs_end_offset = in_block("nmethod::_dependencies_offset");
    layout.scopes_start = in_block("CompiledMethod::_scopes_data_begin");
    layout.metadata_offset = in_block("nmethod::_metadata_offset");
  }
}

void ReadMethodOffsets(Tables& tables, Layout& layout) {
  cairn_hotspot& jvm = layout.walked;
  jvm.const_method = tables["Method::_constMethod"];
  jvm.const_method_size = tables["ConstMethod"];
  jvm.pool = tables["ConstMethod::_constants"];
  jvm.name_index = tables["ConstMethod::_name_index"];
  jvm.pool_size = tables["ConstantPool"];
  jvm.pool_holder = tables["ConstantPool::_pool_holder"];
  jvm.class_name = tables["Klass::_name"];
  layout.method_words = tables["ConstMethod::_constMethod_size"];
  layout.bytecode_size = tables["ConstMethod::_code_size"];
  layout.method_flags =
      tables[tables.Has("ConstMethod::_flags") ? "ConstMethod::_flags"
                                               : "ConstMethod::_flags._flags"];
  layout.is_file_in_class =
      !tables.Has("ConstantPool::_source_file_name_index");
  layout.file_index = tables[absl::StrCat(
      layout.is_file_in_class ? "InstanceKlass" : "ConstantPool",
      "::_source_file_name_index")];
  layout.symbol_length = tables["Symbol::_length"];
  layout.symbol_text = tables["Symbol::_body"];
  const uint64_t count =
      tables[tables.Has("Symbol::_refcount") ? "Symbol::_refcount"
                                             : "Symbol::_hash_and_refcount"];
  jvm.symbol_identity_mask = ~(uint64_t{0xffff} << count % 8 * 8);
}

// False if the JVM has yet to generate its interpreter.
bool ReadCodeRanges(Tables& tables, ProcessMemory& memory, Layout& layout) {
  cairn_hotspot& jvm = layout.walked;
  layout.code.start = tables.Get("CodeCache::_low_bound");
  layout.code.size = tables.Get("CodeCache::_high_bound") - layout.code.start;
  const uint64_t heaps = tables.Get("CodeCache::_heaps");
  const uint32_t count = tables.Get<uint32_t>(
      tables.Has("GrowableArrayBase::_len") ? "GrowableArrayBase::_len"
                                            : "GenericGrowableArray::_len",
      heaps);
  const uint64_t list = tables.Get("GrowableArray<int>::_data", heaps);
  for (uint64_t i = 0; i < count && i < CAIRN_CODE_HEAPS; ++i) {
    const uint64_t heap = memory.Get(list + 8 * i);
    const uint64_t space = heap + tables["CodeHeap::_memory"];
    const uint64_t start = tables.Get("VirtualSpace::_low_boundary", space);
    jvm.heaps[i] = {start,
                    tables.Get("VirtualSpace::_high_boundary", space) - start};
    jvm.segment_maps[i] = tables.Get("VirtualSpace::_low_boundary",
                                     heap + tables["CodeHeap::_segmap"]);
    jvm.segment_bits = tables.Get<int>("CodeHeap::_log2_segment_size", heap);
  }
  jvm.call_stub_return = tables.Get("StubRoutines::_call_stub_return_address");
  const uint64_t queue = tables.Get("AbstractInterpreter::_code");
  jvm.interpreter = {tables.Get("StubQueue::_stub_buffer", queue),
                     tables.Get<uint32_t>("StubQueue::_queue_end", queue)};
  // Once it is whole, the rest of its buffer is given back.
  const uint32_t limit =
      tables.Get<uint32_t>("StubQueue::_buffer_limit", queue);
  return jvm.call_stub_return != 0 && jvm.interpreter.size != 0 &&
         limit - jvm.interpreter.size < 1024;
}

}  // namespace

std::optional<Exports> FindExports(const ElfFile& file) {
  Exports exports;
  for (const char* name : kExportNames) {
    const std::optional<ExportedSymbol> symbol =
        FindExportedSymbol(file, absl::StrCat("gHotSpotVM", name).c_str());
    if (!symbol) return std::nullopt;
    exports[name] = symbol->address;
  }
  return exports;
}

absl::StatusOr<std::optional<Layout>> ReadLayout(const Exports& exports,
                                                 uint64_t bias,
                                                 ProcessMemory& memory) {
  Tables tables(exports, bias, memory);
  // Up to 8, the JVM had version numbers of its own, which reached 25.
  const int release =
      tables.Has("Abstract_VM_Version::_vm_security_version")
          ? tables.Get<int>("Abstract_VM_Version::_vm_major_version")
          : 8;
  if (!memory.is_readable() || !tables.Has("Method") || release == 0) {
    return std::nullopt;
  }
  if (std::ranges::count(kReleases, release) == 0) {
    return absl::UnimplementedError(absl::StrCat(
        "HotSpot of Java ", release, release == 8 ? " or older" : "",
        ", and this cairn knows ", absl::StrJoin(kReleases, ", ")));
  }
  Layout layout{.excluded_bytes = release >= 20};
  ReadBlobOffsets(tables, layout);
  ReadMethodOffsets(tables, layout);
  const bool is_ready = ReadCodeRanges(tables, memory, layout);
  if (!tables.missing().empty()) {
    return absl::UnimplementedError(
        absl::StrCat("a HotSpot whose tables lack ", tables.missing()));
  }
  return is_ready && memory.is_readable() ? std::optional(layout)
                                          : std::nullopt;
}

}  // namespace cairn::hotspot
