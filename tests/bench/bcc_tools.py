"""Runs bcc's tools where the running kernel has no headers and no kprobes."""

import json
from pathlib import Path

from harness import Command, run


def with_headers(scratch: Path, command: Command) -> Command:
    """Debian's own will do, since the tools here need only the saved registers from them."""
    merged = scratch / "headers"
    if not merged.exists():
        merged.mkdir()
        for ending in ("amd64", "common"):
            newest = max(Path("/usr/src").glob(f"linux-headers-*-{ending}"))
            run(["cp", "-rsn", f"{newest}/.", merged])
    return ["env", f"BCC_KERNEL_SOURCE={merged}", *command]


def task_struct() -> str:
    """With just the two fields that offwaketime reads, where this kernel has them."""
    types = json.loads(run(["bpftool", "-j", "btf", "dump", "file", "/sys/kernel/btf/vmlinux"]).out)
    task = next(t for t in types["types"] if (t["kind"], t["name"]) == ("STRUCT", "task_struct"))
    offset = next(m["bits_offset"] // 8 for m in task["members"] if m["name"] == "pid")
    return f"struct task {{ char before[{offset}]; int pid; int tgid; }};"


def replaced(text: str, old: str, new: str) -> str:
    if old not in text:
        raise RuntimeError(f"offwaketime no longer has {old!r}")
    return text.replace(old, new)


def offwaketime(scratch: Path, pid: int) -> Command:
    """Its own BPF source, with its two kprobes moved to the matching tracepoints."""
    source = run(["/usr/sbin/offwaketime-bpfcc", "--ebpf", "-p", pid]).out
    source = replaced(source, "#include <linux/sched.h>",
                      f"#define TASK_COMM_LEN 16\n{task_struct()}")
    arguments = "(struct pt_regs *ctx, struct task_struct *p) {"
    source = replaced(source, f"int waker{arguments}",
                      "RAW_TRACEPOINT_PROBE(sched_waking) { struct task *p = (void *)ctx->args[0];")
    source = replaced(source, f"int oncpu{arguments}",
                      "RAW_TRACEPOINT_PROBE(sched_switch) { struct task *p = (void *)ctx->args[1];"
                      " struct task *next = (void *)ctx->args[2];")
    source = replaced(source, "    pid = bpf_get_current_pid_tgid();", "pid = next->pid;")
    source = replaced(source, "    tgid = bpf_get_current_pid_tgid() >> 32;", "tgid = next->tgid;")
    load = "import bcc, signal, sys; programs = bcc.BPF(text=sys.argv[1]); signal.pause()"
    return with_headers(scratch, ["/usr/bin/python3", "-c", load, source])
