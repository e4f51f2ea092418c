#include "userspace/formats/foreign.h"

#include <re2/re2.h>

namespace cairn {
namespace {

struct ForeignKind {
  const char* head_pattern;
  const char* description;
};

constexpr ForeignKind kForeignKinds[] = {
    {"^(PERFILE2|2ELIFREP|PERFFILE)",
     "a perf.data file; give its text instead: 'perf script -i FILE | cairn "
     "report -'"},
    {R"(^\x7fELF)",
     "an ELF binary, not a profile; profile it with 'cairn record -- PROGRAM'"},
    {R"(^\x81[rR]forpl\xff|^\xfflprofi\x81)",
     "an LLVM profile, which has no stacks; read it with 'llvm-profdata show'"},
    {R"(^FLR\x00)",
     "a Java Flight Recorder file; convert it with async-profiler's "
     "'jfrconv -o collapsed FILE out.folded'"},
    {R"(^\x00{8}\x03\x00{15})",
     "a gperftools CPU profile; convert it with 'pprof -proto BINARY FILE > "
     "out.pb.gz'"},
    {"^gmon",
     "a gprof file, which has no stacks; read it with 'gprof BINARY FILE'"},
    {"^(DTiJ|JiTD)",
     "a jitdump file, which has names and no samples; 'cairn record' finds it "
     "by itself"},
    {R"(^go 1\.\d+ trace)",
     "a Go execution trace; convert it with 'go tool trace -pprof=sched FILE > "
     "out.pb.gz'"},
    {R"(^\x1f\x8b)", "compressed twice; unpack it with 'gunzip' first"},
    {R"(^\x28\xb5\x2f\xfd)", "a zstd file; unpack it with 'zstd -d' first"},
    {R"(^\xfd7zXZ\x00)", "an xz file; unpack it with 'xz -d' first"},
    {R"(^BZh\d1AY)", "a bzip2 file; unpack it with 'bzip2 -d' first"},
    {R"(^PK\x03\x04)", "a zip archive; unpack it with 'unzip' first"},
    {"(?s)^.{257}ustar", "a tar archive; unpack it with 'tar -xf' first"},
    {R"(^(\xff\xfe|\xfe\xff))",
     "UTF-16 text; convert it with 'iconv -f UTF-16 -t UTF-8'"},
    {R"((?i)^\s*<(!doctype|html|\?xml|svg))",
     "an HTML or SVG page; give the profile that it was made from"},
    {R"(^\s*\{.*speedscope\.app)",
     "a speedscope file; give the profile that it was made from"},
    {R"(^\s*(\[\s*)?\{\s*")",
     "JSON, such as a Chrome, V8 or Firefox profile; open it in speedscope, or "
     "convert it to pprof or folded stacks"},
    {R"(^# callgrind format|(?m)^creator: callgrind)",
     "a callgrind file, which has no stacks; read it with "
     "'callgrind_annotate'"},
    {"^no_lbr", "a BOLT profile, which has no stacks; give it to 'llvm-bolt'"},
    {R"(^(#.*\n)*\S+:\d+:\d+\r?\n \d)",
     "an LLVM sample profile, which has no stacks; read it with "
     "'llvm-profdata show --sample'"},
    {R"(^goroutine \d+ \[.*\]:)",
     "Go's dump of its goroutines, not a pprof file; fetch the profile without "
     "'?debug=2'"},
    {R"(^(#.*\n)*.{0,40} [ 0-9a-f]{15}[0-9a-f]( |\r?\n))",
     "the text of 'perf script' with neither times, events nor call graphs; "
     "print it again without -F"},
    {R"(^(Attaching \d+ probe|\s*@\w*\[))",
     "the output of bpftrace; convert it with 'stackcollapse-bpftrace.pl FILE "
     "> out.folded'"},
};

}  // namespace

absl::string_view DescribeLegacyPprof(absl::string_view head) {
  static const LazyRE2 kHeading = {
      R"(^(\xef\xbb\xbf)?\s*(heap profile: +\d+: |heap_v2/\d|\S+ profile: total \d+\r?(\n|$)|)"
      R"(--- (mutex:|contention:|contentionz |heapz |growthz |threadz |symbol\r?\n)))",
      RE2::Latin1};
  return RE2::PartialMatch({head.data(), head.size()}, *kHeading)
             ? "a profile in pprof's legacy text format; convert it with 'go "
               "tool pprof -proto BINARY FILE > out.pb.gz', or fetch it "
               "without '?debug=1'"
             : "";
}

absl::string_view DescribeForeignFile(absl::string_view head) {
  for (const ForeignKind& kind : kForeignKinds) {
    if (RE2::PartialMatch({head.data(), head.size()},
                          RE2(kind.head_pattern, RE2::Latin1))) {
      return kind.description;
    }
  }
  return "";
}

}  // namespace cairn
