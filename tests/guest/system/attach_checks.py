"""--unit and --container, on the cgroups that systemd and the engines really make."""

import json
import unittest
from pathlib import Path

import workloads
from machine import BUILT, IS_LINUX_5_10, attempt, run, stop_services, write
from pushes import Stacks
from workloads import FOREVER, MOST, start_busy_service

CAIRN = "/tmp/attach/usr/bin/cairn"


def setUpModule() -> None:
    run("dpkg", "--extract", BUILT / "cairn.deb", "/tmp/attach")
    start_busy_service("bystander", workloads.KERNEL_WORK)
    unittest.addModuleCleanup(stop_services, "bystander")


class Attach(unittest.TestCase):
    def record(self, *arguments: object) -> Stacks:
        said = run(CAIRN, "record", "-F", "199", "-o", "/tmp/attach.folded", *arguments)
        lines = (line.rsplit(" ", 1)
                 for line in Path("/tmp/attach.folded").read_text().splitlines())
        stacks = Stacks({stack: int(count) for stack, count in lines})
        self.assertTrue(stacks, said)
        self.assertFalse([stack for stack in stacks if stack.startswith("dd;")], stacks)
        return stacks

    def assert_refused(self, advice: str, *target: object) -> None:
        refused = attempt(CAIRN, "record", "-o", "/dev/null", "-d", "1", *target)
        self.assertEqual(refused.returncode, 1, refused.stdout)
        self.assertIn(advice, refused.stdout)

    def assert_finds_alpha(self, *target: object) -> None:
        stacks = self.record(*target, "-d", "3")
        self.assertGreater(stacks.share(workloads.ALPHA_STACK), MOST, stacks)


class AttachToUnit(Attach):
    def install(self, name: str, text: str) -> None:
        write(f"/etc/systemd/system/{name}", text)
        self.addCleanup(Path("/etc/systemd/system", name).unlink)
        run("systemctl", "daemon-reload")

    def test_waits_for_a_service_and_follows_its_restart(self) -> None:
        self.install("job.service", "[Service]\nType=oneshot\nExecStart=/tmp/job 1\n")
        stacks = self.record("--unit", "job", "--", "sh", "-ec", "; ".join(
            f"ln -sf {BUILT / name} /tmp/job; systemctl restart job" for name in ("alpha", "beta")))
        self.assertGreater(stacks.share(workloads.ALPHA_STACK), 0.25, stacks)
        self.assertGreater(stacks.share(workloads.BETA_STACK), 0.25, stacks)

    def test_finds_a_template_and_its_slice(self) -> None:
        self.install("db@.service", f"[Service]\nExecStart={BUILT / 'alpha'} {FOREVER}\n"
                                    "CPUQuota=30%\n")
        run("systemctl", "start", "db@main")
        self.addCleanup(stop_services, "db@main")
        for unit in "db", "db@main.service", "system-db.slice":
            self.assert_finds_alpha("--unit", unit)
        self.assert_refused("did you mean bystander?", "--unit", "bystnder")

    def test_finds_a_users_unit(self) -> None:
        # The guest has no login manager to set up a user's folder and environment.
        write("/run/systemd/system/user-runtime-dir@0.service.d/folder.conf",
              "[Service]\nExecStart=\nExecStart=mkdir -p /run/user/0\nExecStop=\n")
        write("/run/systemd/system/user@0.service.d/folder.conf",
              "[Service]\nPAMName=\nEnvironment=XDG_RUNTIME_DIR=/run/user/0\n")
        run("systemctl", "daemon-reload")
        run("systemctl", "start", "user@0")
        self.addCleanup(stop_services, "user@0")
        run("env", "XDG_RUNTIME_DIR=/run/user/0", "systemd-run", "--user", "--unit=editor",
            "--nice=5", BUILT / "alpha", FOREVER)
        self.assert_finds_alpha("--unit", "editor")


class AttachToContainer(Attach):
    def check(self, *engine: str) -> None:
        run(*engine, "load", "--input", workloads.neighbour_archive())
        self.addCleanup(attempt, *engine, "rm", "--force", "web")
        container = run(*engine, "run", "--detach", "--name=web", "--network=none", "--cpus=0.3",
                        "--stop-signal=KILL", workloads.IMAGE, *workloads.ALPHA).splitlines()[-1]
        self.assert_finds_alpha("--container", container[:12])
        # trace finds the program by its name alone, inside the container.
        if not IS_LINUX_5_10:
            self.assertIn("alpha_outer", run(CAIRN, "trace", "--container", container[:5],
                                             "-n", "1", "alpha:alpha_work"))
        self.assert_refused(container[:12], "--container", "web")

    def check_docker(self, driver: str) -> None:
        write("/etc/docker/daemon.json", json.dumps(
            {"bridge": "none", "iptables": False, "exec-opts": [f"native.cgroupdriver={driver}"]}))
        run("systemctl", "start", "docker")
        self.addCleanup(stop_services, "docker.socket", "docker", "containerd")
        self.check("docker")

    def test_docker_with_systemd(self) -> None:
        self.check_docker("systemd")

    def test_docker_with_cgroupfs(self) -> None:
        self.check_docker("cgroupfs")

    def test_podman_with_systemd(self) -> None:
        self.check("podman", "--cgroup-manager=systemd")

    def test_podman_with_cgroupfs(self) -> None:
        self.check("podman", "--cgroup-manager=cgroupfs")

    def test_containerd(self) -> None:
        run("systemctl", "start", "containerd")
        self.addCleanup(stop_services, "containerd")
        run("ctr", "images", "import", workloads.neighbour_archive())
        run("ctr", "run", "--detach", "--null-io", "--cpus=0.3", workloads.IMAGE, "shop",
            *workloads.ALPHA)
        self.addCleanup(run, "ctr", "tasks", "delete", "--force", "shop")
        self.assert_finds_alpha("--container", "shop")
