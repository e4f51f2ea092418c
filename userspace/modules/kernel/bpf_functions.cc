#include "userspace/modules/kernel/bpf_functions.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/unique_fd.h"

namespace cairn {
namespace {

// The kernel refuses a request with stray bytes, which {} can leave in a union.
bpf_attr ZeroedBpfRequest() {
  bpf_attr request;
  std::memset(&request, 0, sizeof(request));
  return request;
}

int CallBpf(bpf_cmd command, bpf_attr& request) {
  return syscall(SYS_bpf, command, &request, sizeof(request));
}

UniqueFd OpenBpfObject(bpf_cmd command, uint32_t id) {
  bpf_attr request = ZeroedBpfRequest();
  request.start_id = id;
  return UniqueFd(CallBpf(command, request));
}

template <typename Info>
bool GetBpfInfo(const UniqueFd& object, Info& info) {
  bpf_attr request = ZeroedBpfRequest();
  request.info.bpf_fd = object.get();
  request.info.info_len = sizeof(info);
  request.info.info = reinterpret_cast<uintptr_t>(&info);
  return CallBpf(BPF_OBJ_GET_INFO_BY_FD, request) == 0;
}

uint64_t BytesAfterBtfType(const btf_type& type) {
  const uint64_t members = BTF_INFO_VLEN(type.info);
  switch (BTF_INFO_KIND(type.info)) {
    case BTF_KIND_INT:
    case BTF_KIND_VAR:
    case BTF_KIND_DECL_TAG:
      return 4;
    case BTF_KIND_ARRAY:
      return sizeof(btf_array);
    case BTF_KIND_ENUM:
    case BTF_KIND_FUNC_PROTO:
      return members * 8;
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
    case BTF_KIND_DATASEC:
    case BTF_KIND_ENUM64:
      return members * 12;
    default:
      return 0;
  }
}

// Indexed by type id.
std::vector<std::string> BtfTypeNames(uint32_t btf_id) {
  const UniqueFd btf = OpenBpfObject(BPF_BTF_GET_FD_BY_ID, btf_id);
  bpf_btf_info sizes{};
  if (!GetBpfInfo(btf, sizes)) return {};
  std::string bytes(sizes.btf_size, '\0');
  bpf_btf_info info{.btf = reinterpret_cast<uintptr_t>(bytes.data()),
                    .btf_size = sizes.btf_size};
  if (!GetBpfInfo(btf, info)) return {};

  ByteReader reader(bytes);
  const auto header = reader.Read<btf_header>();
  reader.Seek(header.hdr_len + header.type_off);
  std::vector<std::string> names(1);
  for (ByteReader types(reader.Bytes(header.type_len)); !types.empty();) {
    const auto type = types.Read<btf_type>();
    types.Skip(BytesAfterBtfType(type));
    reader.Seek(header.hdr_len + header.str_off + type.name_off);
    names.emplace_back(reader.CString());
  }
  return names;
}

}  // namespace

std::vector<uint32_t> LoadedBpfPrograms() {
  std::vector<uint32_t> ids;
  bpf_attr request = ZeroedBpfRequest();
  while (CallBpf(BPF_PROG_GET_NEXT_ID, request) == 0) {
    ids.push_back(request.next_id);
    request.start_id = request.next_id;
  }
  return ids;
}

std::vector<BpfFunction> FunctionsOfBpfProgram(uint32_t id) {
  const UniqueFd program = OpenBpfObject(BPF_PROG_GET_FD_BY_ID, id);
  bpf_prog_info counts{};
  if (!GetBpfInfo(program, counts)) return {};
  const uint32_t count = counts.nr_jited_ksyms;
  std::vector<uint64_t> starts(count);
  std::vector<uint32_t> sizes(count);
  std::vector<bpf_func_info> types(count);
  std::string tags(count * BPF_TAG_SIZE, '\0');
  bpf_prog_info info{};
  info.nr_jited_ksyms = info.nr_jited_func_lens = count;
  info.nr_func_info = info.nr_prog_tags = count;
  info.func_info_rec_size = sizeof(bpf_func_info);
  info.jited_ksyms = reinterpret_cast<uintptr_t>(starts.data());
  info.jited_func_lens = reinterpret_cast<uintptr_t>(sizes.data());
  info.func_info = reinterpret_cast<uintptr_t>(types.data());
  info.prog_tags = reinterpret_cast<uintptr_t>(tags.data());
  if (!GetBpfInfo(program, info)) return {};

  const std::vector<std::string> names = BtfTypeNames(info.btf_id);
  std::vector<BpfFunction> functions;
  for (uint32_t i = 0; i < count && starts[i] != 0; ++i) {
    const uint32_t type = types[i].type_id;
    std::string name = i == 0 ? info.name : "F";
    if (type != 0 && type < names.size()) name = names[type];
    const std::string tag =
        absl::BytesToHexString(tags.substr(i * BPF_TAG_SIZE, BPF_TAG_SIZE));
    functions.push_back(
        {absl::StrCat("bpf_prog_", tag, name.empty() ? "" : "_", name),
         starts[i], sizes[i]});
  }
  return functions;
}

}  // namespace cairn
