"""The DaemonSet's pod under a kubelet: its privileges are enough, and each is needed."""

import unittest
from pathlib import Path

import node
import workloads
from machine import BUILT, IS_LINUX_5_10, run, start_service, stop_services, write
from pushes import Receiver
from workloads import FOREVER, MOST, start_busy_service

PARANOID = "/proc/sys/kernel/perf_event_paranoid"
# Something that the agent should see: the labels that select it, and its frames.
SIGHTS = {
    "container": ({"process": "alpha"}, workloads.ALPHA_STACK),
    "JIT": ({"process": "worker"}, workloads.JIT_FRAME),
    "node": ({"process": "beta"}, workloads.BETA_STACK),
    "kernel": ({"process": "dd"}, workloads.KERNEL_STACK),
}


def security_of(spec: dict) -> dict:
    return spec["containers"][0]["securityContext"]


def with_capabilities(remove: str, *add: str) -> dict:
    spec = node.agent_spec()
    capabilities = security_of(spec)["capabilities"]["add"]
    capabilities.remove(remove)
    capabilities += add
    return spec


def without_mounts(*names: str) -> dict:
    spec = node.agent_spec()
    mounts = spec["containers"][0]["volumeMounts"]
    mounts[:] = (mount for mount in mounts if mount["name"] not in names)
    return spec


class Kubelet(unittest.TestCase):
    """The workloads are older than every agent, which is the case that takes most privilege."""

    @classmethod
    def setUpClass(cls) -> None:
        node.start()
        cls.addClassCleanup(node.stop)
        cls.pushes = Receiver()
        cls.addClassCleanup(cls.pushes.close)
        start_service("proxy", ["systemd-socket-activate", f"--listen={node.ADDRESS}:4040",
                                "/lib/systemd/systemd-socket-proxyd",
                                f"127.0.0.1:{cls.pushes.port}"])
        cls.shop = node.Pod("shop", "checkout", {"containers": [
            {"name": name, "image": workloads.IMAGE, "command": command,
             "resources": {"limits": {"cpu": "100m"}}}
            for name, command in (("native", workloads.ALPHA), ("jit", workloads.JIT))]})
        cls.shop.wait_for("(?s)ready.*ready")
        start_busy_service("daemon", [BUILT / "beta", FOREVER])
        start_busy_service("reader", workloads.KERNEL_WORK)
        cls.addClassCleanup(stop_services, "proxy", "daemon", "reader")

    def start_agent(self, name: str, spec: dict) -> node.Pod:
        spec["containers"][0]["args"] += [f"--push=http://{node.ADDRESS}:4040", "--freq=49",
                                          "--interval=3", f"--label=agent={name}"]
        pod = node.Pod(node.DAEMON_SET["metadata"]["namespace"], name, spec)
        self.addCleanup(pod.delete)
        return pod

    def unnamed_by(self, agent: str) -> set[str]:
        return {sight for sight, (labels, frames) in SIGHTS.items()
                if self.pushes.stacks(agent=agent, **labels).share(frames) < MOST}

    def assert_unnamed(self, name: str, spec: dict, expected: set[str]) -> None:
        pod = self.start_agent(name, spec)
        pod.wait_for("sampling at")
        self.assertEqual(self.unnamed_by(name), expected, pod.log())

    def test_the_manifest_as_it_is(self) -> None:
        self.assertEqual(Path(PARANOID).read_text(), "3\n")
        pod = self.start_agent("cairn", node.agent_spec())
        pod.wait_for("sampling at")
        self.assertEqual(self.unnamed_by("cairn"), set(), pod.log())
        for container, process in ("native", "alpha"), ("jit", "worker"):
            for label, value in {"namespace": "shop", "pod": self.shop.name, "host": node.NAME,
                                 "container": container, "service_name": container,
                                 "container_id": self.shop.container_id(container)}.items():
                self.assertEqual(self.pushes.values(label, agent="cairn", process=process), {value})
        self.assertEqual(self.pushes.values("service_name", agent="cairn", process="beta"),
                         {"daemon"})
        self.assertEqual(self.pushes.refusals, [])
        self.assertIn("sampling at", pod.log().splitlines()[0], "a warning came first")
        # As kubectl exec would.
        self.assertIn("alpha_work", run(
            "runc", "--root=/run/containerd/runc/k8s.io", "exec", pod.container_id("agent"),
            "cairn", "report", "--since", "10m", "/var/lib/cairn"))

    def test_without_sys_ptrace(self) -> None:
        self.assert_unnamed("no-ptrace", with_capabilities("SYS_PTRACE"),
                            {"container", "JIT", "node"})

    def test_without_dac_read_search(self) -> None:
        self.assert_unnamed("no-read", with_capabilities("DAC_READ_SEARCH"), {"container"})

    def test_without_syslog(self) -> None:
        self.assert_unnamed("no-syslog", with_capabilities("SYSLOG"), {"kernel"})

    @unittest.skipUnless(IS_LINUX_5_10, "only Linux 5.10 needs it")
    def test_without_sys_resource(self) -> None:
        self.start_agent("no-resource", with_capabilities("SYS_RESOURCE")).wait_for("memlock")

    def test_with_the_default_apparmor_profile(self) -> None:
        spec = node.agent_spec()
        security_of(spec)["appArmorProfile"]["type"] = "RuntimeDefault"
        self.assert_unnamed("confined", spec, {"node"})

    def test_sys_admin_is_needed_only_for_debians_paranoid_level(self) -> None:
        spec = with_capabilities("SYS_ADMIN", "BPF", "PERFMON")
        self.start_agent("refused", spec).wait_for("perf_event_paranoid.*CAP_SYS_ADMIN")
        self.doCleanups()
        write(PARANOID, "2")
        self.addCleanup(write, PARANOID, "3")
        self.assert_unnamed("no-admin", with_capabilities("SYS_ADMIN", "BPF", "PERFMON"), set())

    def test_without_the_cgroup_mount(self) -> None:
        self.start_agent("no-cgroups", without_mounts("cgroups")).wait_for("/sys/fs/cgroup")
        self.assertEqual(self.pushes.values("pod", agent="no-cgroups", process="alpha"), {None})

    def test_without_the_log_mounts(self) -> None:
        self.start_agent("no-logs", without_mounts("pod-names", "container-names"))
        identity = self.shop.container_id("native")
        self.assertEqual(self.pushes.values("pod", agent="no-logs", container_id=identity), {None})

    def test_without_host_pid(self) -> None:
        self.start_agent("no-pids", node.agent_spec() | {"hostPID": False}).wait_for("hostPID")
