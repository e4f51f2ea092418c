"""The image under podman and Docker, started by the very commands in docs/containers.md."""

import json
import re
import shlex
import unittest

import workloads
from machine import BUILT, TOP, attempt, eventually, run, stop_services, write
from pushes import Receiver
from workloads import MOST


def documented_command(engine: str) -> list[str]:
    page = (TOP / "docs/containers.md").read_text().replace("\\\n", "")
    line, = re.findall(rf"^ +sudo ({engine} run .*)", page, re.MULTILINE)
    return shlex.split(line)


class Engine(unittest.TestCase):
    engine: str

    @classmethod
    def load_images(cls) -> None:
        for archive in BUILT / "cairn-image.tar", workloads.neighbour_archive():
            run(cls.engine, "load", "--input", archive)

    def start(self, name: str, command: list[str]) -> str:
        """Returns the container's ID."""
        self.addCleanup(run, self.engine, "rm", "--force", name)
        return run(*command).splitlines()[-1]

    def agent_command(self, without: str = "$^") -> list[str]:
        """The documented one, less the flags that `without` matches."""
        engine, verb, *rest = documented_command(self.engine)
        # The guest's engines have no network of their own to offer.
        return [engine, verb, "--network=host",
                *(word for word in rest if not re.match(without, word))]

    def log_once_sampling(self) -> str:
        def log() -> str:
            return run(self.engine, "logs", "cairn")
        return eventually(lambda: "sampling at" in (text := log()) and text, log)

    def check_profiles_a_neighbour(self) -> None:
        pushes = Receiver()
        self.addCleanup(pushes.close)
        self.start("cairn", self.agent_command() + [
            "--freq=49", "--interval=3", f"--push=http://127.0.0.1:{pushes.port}"])
        self.assertRegex(self.log_once_sampling(), "^cairn: sampling at", "a warning came first")
        # The agent is older than this container, unlike under the kubelet.
        neighbour = self.start("web", [
            self.engine, "run", "--detach", "--name=web", "--network=none", "--cpus=0.3",
            workloads.IMAGE, "/app/alpha", "3", *workloads.JIT])
        for process, frames in ("alpha", workloads.ALPHA_STACK), ("worker", workloads.JIT_FRAME):
            stacks = pushes.stacks(process=process, container_id=neighbour, container="web",
                                   service_name="web", host="guest")
            self.assertGreater(stacks.share(frames), MOST, stacks)
        self.assertIn("alpha_work", run(self.engine, "exec", "cairn", "cairn", "report",
                                        "--since", "10m", "/var/lib/cairn"))
        run(self.engine, "stop", "--time=100", "cairn")
        self.assertEqual(run(self.engine, "wait", "cairn"), "0")


class Podman(Engine):
    engine = "podman"

    @classmethod
    def setUpClass(cls) -> None:
        # Neither alpha nor the JIT ends on SIGTERM as a container's first process.
        write("/etc/containers/containers.conf", '[engine]\nstop_timeout = 1\n')
        cls.load_images()

    def test_profiles_a_neighbour(self) -> None:
        self.check_profiles_a_neighbour()


class Docker(Engine):
    engine = "docker"

    @classmethod
    def setUpClass(cls) -> None:
        write("/etc/docker/daemon.json", json.dumps({"bridge": "none", "iptables": False}))
        run("systemctl", "start", "docker")
        cls.addClassCleanup(stop_services, "docker.socket", "docker", "containerd")
        cls.load_images()

    def test_profiles_a_neighbour(self) -> None:
        self.check_profiles_a_neighbour()

    def test_says_that_it_lacks_the_hosts_pid_namespace(self) -> None:
        self.start("cairn", self.agent_command(without="--pid="))
        self.assertRegex(self.log_once_sampling(), "PID namespace.*--pid=host")
        self.assertRegex(attempt("docker", "exec", "cairn", "cairn", "doctor").stdout,
                         "PID namespace.*--pid=host")

    def test_says_that_it_lacks_the_hosts_cgroup_namespace(self) -> None:
        self.start("cairn", self.agent_command(without="--cgroupns="))
        self.assertRegex(self.log_once_sampling(), "private cgroup namespace.*--cgroupns=host")

    def test_says_that_it_lacks_capabilities(self) -> None:
        refused = attempt(*self.agent_command(without="--cap-|--detach|--name|--restart"))
        self.assertEqual(refused.returncode, 1, refused.stdout)
        self.assertRegex(refused.stdout, "lacks capabilities.*--cap-add=")
        self.assertNotIn("sudo", refused.stdout)
