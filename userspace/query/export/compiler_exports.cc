#include "userspace/query/export/compiler_exports.h"

#include <utility>

#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/file_fingerprint.h"
#include "userspace/formats/llvm/bolt_writer.h"
#include "userspace/formats/llvm/profraw_writer.h"
#include "userspace/formats/llvm/sample_writer.h"

namespace cairn {
namespace {

void IdentifyChosenFile(BinaryChoice& choice) {
  absl::StatusOr<UniqueFd> file = OpenRegularFile(*choice.text);
  if (!file.ok()) return;
  const auto elf = ElfFile::Open(Share(*std::move(file)));
  if (!elf.ok()) return;
  choice.build_id = (*elf)->Identify();
  choice.fingerprint = TakeFingerprint(**elf);
}

absl::StatusOr<BinarySamples> ChosenSamples(const Profile& profile,
                                            const ExportOptions& options) {
  BinaryChoice choice{options.binary};
  if (options.binary) IdentifyChosenFile(choice);
  return SamplesOfBinary(profile, choice, options.view.metric);
}

}  // namespace

absl::Status ExportProfraw(const Profile& profile, const ExportOptions& options,
                           ByteSink& sink) {
  ASSIGN_OR_RETURN(const BinarySamples samples,
                   ChosenSamples(profile, options));
  const auto version =
      static_cast<ProfrawVersion>(options.profraw_version.value_or(10));
  return WriteProfraw(samples, version, options.warn, sink);
}

absl::Status ExportLlvmSample(const Profile& profile,
                              const ExportOptions& options, ByteSink& sink) {
  ASSIGN_OR_RETURN(const BinarySamples samples,
                   ChosenSamples(profile, options));
  return WriteLlvmSample(samples, options.warn, sink);
}

absl::Status ExportBolt(const Profile& profile, const ExportOptions& options,
                        ByteSink& sink) {
  ASSIGN_OR_RETURN(const BinarySamples samples,
                   ChosenSamples(profile, options));
  return WriteBolt(samples, options.warn, sink);
}

}  // namespace cairn
