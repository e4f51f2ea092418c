"""The Debian package's unit, under systemd."""

import socket
import unittest
import urllib.request
from pathlib import Path

import workloads
from machine import BUILT, IS_LINUX_5_10, attempt, eventually, journal, run, stop_services, write
from pushes import Receiver
from workloads import FOREVER, MOST, start_busy_service

UNIT = "cairn-agent"
CONFIG = Path("/etc/cairn/agent.conf")


def unit_property(name: str) -> str:
    return run("systemctl", "show", "--value", f"--property={name}", UNIT)


def install() -> None:
    run("dpkg", "--install", BUILT / "cairn.deb")


def purge() -> None:
    run("dpkg", "--purge", "cairn")
    run("rm", "-rf", "/etc/cairn", "/var/lib/cairn")


def wait_for_profile() -> None:
    eventually(lambda: list(Path("/var/lib/cairn").glob("*.cairn")), lambda: journal(UNIT))


class SystemdService(unittest.TestCase):
    """One agent, with all of the unit's restrictions, that pushes over TLS and serves."""

    @classmethod
    def setUpClass(cls) -> None:
        install()
        cls.addClassCleanup(purge)
        write("/etc/hosts", "127.0.0.1 localhost pyroscope\n")
        write("/etc/cairn/token", "secret\n")
        run("openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt",
            "ec_paramgen_curve:P-256", "-subj", "/CN=pyroscope", "-addext",
            "subjectAltName=DNS:pyroscope", "-out", "/etc/cairn/ca.pem", "-keyout", "/tmp/key")
        cls.pushes = Receiver("--authorization", "Bearer secret",
                              "--tls", "/etc/cairn/ca.pem", "/tmp/key")
        cls.addClassCleanup(cls.pushes.close)
        CONFIG.write_text(f"""{CONFIG.read_text()}
            freq = 49
            interval = 3
            push = https://pyroscope:{cls.pushes.port}
            token-file = /etc/cairn/token
            ca-file = /etc/cairn/ca.pem
            listen = 7071""")

        # This one is older than the agent, so its mappings have to come from /proc.
        run("install", "-d", "--mode=700", "--owner=nobody", "/home/private")
        run("install", "--mode=700", "--owner=nobody", BUILT / "alpha", "/home/private")
        start_busy_service("early", ["/home/private/alpha", FOREVER], "User=nobody")
        cls.addClassCleanup(stop_services, "early")
        run("systemctl", "enable", "--now", UNIT)
        wait_for_profile()

    def start(self, name: str, command: list[object], *properties: str) -> None:
        start_busy_service(name, command, "CPUQuota=50%", *properties)
        self.addCleanup(stop_services, name)

    def assert_mostly(self, frames: str, **labels: str) -> None:
        stacks = self.pushes.stacks(**labels)
        self.assertGreater(stacks.share(frames), MOST, f"{stacks}\n{journal(UNIT)}")

    def test_names_another_users_running_service(self) -> None:
        self.assert_mostly(workloads.ALPHA_STACK, service_name="early", host="guest",
                           systemd_unit="early.service", cgroup="/system.slice/early.service")
        self.assertEqual(self.pushes.refusals, [])

    def test_reads_a_jit_map_in_a_private_tmp(self) -> None:
        self.start("jit", [BUILT / "forking_jit", "map", "wait", FOREVER], "DynamicUser=yes",
                   "PrivateTmp=yes")
        self.assert_mostly(workloads.JIT_FRAME, service_name="jit", process="worker")
        self.assertEqual(list(Path("/tmp").glob("perf-*.map")), [])

    @unittest.skipIf(IS_LINUX_5_10, "its BPF cannot read an interpreter")
    def test_names_python_functions(self) -> None:
        self.start("script", ["python3", "-Sc", "def spin():\n while True: pass\nspin()"],
                   "User=nobody")
        eventually(lambda: self.pushes.stacks(service_name="script").share("spin") > MOST,
                   lambda: str(self.pushes.stacks(service_name="script")))

    def test_names_kernel_functions(self) -> None:
        self.start("reader", workloads.KERNEL_WORK)
        self.assert_mostly(workloads.KERNEL_STACK, service_name="reader")

    def test_connections_to_a_socket_are_one_service(self) -> None:
        write("/run/systemd/system/greeter.socket",
              "[Socket]\nListenStream=127.0.0.1:7000\nAccept=yes\n")
        write("/run/systemd/system/greeter@.service",
              f"[Service]\nExecStart={BUILT}/beta 1\nStandardInput=socket\nUser=nobody\n")
        run("systemctl", "start", "greeter.socket")
        self.addCleanup(stop_services, "greeter.socket")
        for _ in range(3):
            with socket.create_connection(("127.0.0.1", 7000)) as connection:
                self.assertEqual(connection.makefile().read(), "ready\n")
        self.assert_mostly(workloads.BETA_STACK, service_name="greeter", process="beta")
        self.assertEqual(self.pushes.values("systemd_unit", service_name="greeter"),
                         {"greeter@.service"})

    def test_keeps_and_serves_profiles(self) -> None:
        self.pushes.stacks(service_name="early")
        self.assertIn(workloads.ALPHA_STACK,
                      run("cairn", "export", "-f", "folded", "--since", "1h", "/var/lib/cairn"))
        with urllib.request.urlopen("http://127.0.0.1:7071/metrics") as metrics:
            self.assertRegex(metrics.read(), rb'cairn_push_requests_total{result="accepted"} [1-9]')
        self.assertEqual(unit_property("NRestarts"), "0")


class SystemdPackage(unittest.TestCase):
    def test_from_install_to_removal(self) -> None:
        install()
        self.addCleanup(purge)
        self.assertEqual(unit_property("ActiveState"), "inactive")
        self.assertEqual(unit_property("UnitFileState"), "disabled")

        settings = CONFIG.read_text()
        CONFIG.write_text("no-such-setting = 1\n")
        attempt("systemctl", "start", UNIT)
        eventually(lambda: unit_property("ActiveState") == "failed", lambda: journal(UNIT))
        self.assertEqual(unit_property("NRestarts"), "0")
        self.assertIn("no-such-setting", journal(UNIT))

        CONFIG.write_text(settings)
        run("systemctl", "enable", "--now", UNIT)
        wait_for_profile()
        before_upgrade = unit_property("MainPID")
        install()
        self.assertNotIn(pid := unit_property("MainPID"), ("0", before_upgrade))

        run("dpkg", "--remove", "cairn")
        self.assertFalse(Path("/proc", pid).exists())
        self.assertEqual(list(Path("/etc/systemd/system").glob(f"*/{UNIT}.service")), [])
        self.assertNotEqual(list(Path("/var/lib/cairn").glob("*.cairn")), [])
