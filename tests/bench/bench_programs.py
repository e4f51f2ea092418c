"""Complete stacks in large programs as they are shipped, with default flags."""

import shutil
from collections.abc import Callable
from pathlib import Path

import harness
from harness import CAIRN, ROOT, Command, figure
from recording import info

INPUTS = Path(__file__).parent / "programs"


def chromium(scratch: Path) -> Command:
    return ["chromium", "--headless", "--no-sandbox", "--disable-gpu",
            "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={scratch / 'chromium'}", f"--screenshot={scratch / 'page.png'}",
            (INPUTS / "page.html").as_uri()]


def rustc(scratch: Path, types: int = 12) -> Command:
    source = scratch / "maps.rs"
    source.write_text("use std::collections::*;\n" + "".join(
        f"#[derive(Debug, Clone, Hash, PartialEq, Eq, PartialOrd, Ord)]\n"
        f"pub struct K{i}(u32, String);\n"
        f"pub fn f{i}(v: Vec<K{i}>) -> String {{\n"
        "  let h: HashSet<_> = v.into_iter().collect();\n"
        '  format!("{:?}", h.into_iter().collect::<BTreeSet<_>>()) }\n' for i in range(types)))
    return ["rustc", "-O", "--crate-type=lib", "--out-dir", scratch, source]


def openssl(_: Path) -> Command:
    return ["openssl", "speed", "-seconds", 2, "-bytes", 16384, "-evp", "aes-256-gcm"]


def ocaml(scratch: Path) -> Command | None:
    """The compiler, at work on its own library. Debian 12 has only OCaml 4."""
    if not shutil.which("micromamba"):
        return None
    home = Path(harness.run([ROOT / "scripts/conda-env", "ocaml", "ocaml=5"]).out.strip())
    library = home / "lib/ocaml"
    sources = [shutil.copy(library / f"{name}.ml", scratch / f"copy_{name}.ml")
               for name in ("camlinternalFormat", "scanf", "format", "ephemeron", "map", "set")]
    return ["env", f"OCAMLLIB={library}", home / "bin/ocamlc.opt", "-w", "-a", "-c", *sources * 3]


def ffmpeg(_: Path) -> Command:
    return ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=1280x720", "-t", 5,
            "-c:v", "libx264", "-f", "null", "-"]


def openblas(_: Path) -> Command:
    return ["/usr/bin/python3", "-c",
            "import numpy as n\na = n.random.rand(900, 900)\n"
            "for _ in range(12): a @ a; n.linalg.inv(a); a.astype('f') @ a.astype('f')"]


def musl(scratch: Path) -> Command:
    """An example that zlib ships, which spends much of its time in the C library."""
    program = scratch / "enough"
    harness.run(["musl-gcc", "-O2", "-o", program,
                 "/usr/share/doc/zlib1g-dev/examples/enough.c"])
    return [program, 286, 9, 15]


PROGRAMS: list[tuple[str, Callable[[Path], Command | None], float]] = [
    ("Chromium", chromium, 97),
    ("rustc", rustc, 98),
    ("openssl speed -evp aes-256-gcm", openssl, 97),
    ("OCaml 5", ocaml, 90),
    ("ffmpeg with x264", ffmpeg, 90),
    ("NumPy with OpenBLAS", openblas, 90),
    ("a program on musl", musl, 90)]


def run(scratch: Path) -> None:
    for name, prepare, target in PROGRAMS:
        command = prepare(scratch)
        if command is None:
            print(f"  {name}: skipped, since it needs micromamba")
            continue
        profile = scratch / f"{prepare.__name__}.cairn"
        harness.run([CAIRN, "record", "-o", profile, "--", *command])
        found = info(profile)
        copies = found["counters"]["stack_copies"] / found["counters"]["taken"]
        figure(f"Complete stacks, {name}", 100 * found["complete_share"], "%",
               f"{found['samples']} samples, {100 * copies:.0f}% with a stack copy",
               at_least=target)
