"""A Kubernetes node without a cluster: a kubelet that gives static pods to containerd."""

import copy
import json
import re
from pathlib import Path

import yaml

import workloads
from machine import BUILT, TOP, eventually, journal, run, start_service, stop_services, write

NAME = "node-1"
# An address of the node's that pods can reach.
ADDRESS = "10.98.0.1"
PODS = Path("/etc/kubernetes/manifests")

CONTAINERD = f"""version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{workloads.IMAGE}"
cni.bin_dir = "/usr/lib/cni"
# The usual folder has podman's network.
cni.conf_dir = "/etc/kubernetes/cni"
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
containerd.runtimes.runc.options.SystemdCgroup = true
"""
NETWORK = {"cniVersion": "0.4.0", "name": "pods", "plugins": [
    {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.99.0.0/24",
                             "routes": [{"dst": f"{ADDRESS}/32"}]}}]}
KUBELET = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
           "staticPodPath": str(PODS), "cgroupDriver": "systemd", "resolvConf": "",
           "fileCheckFrequency": "2s", "enableServer": False, "makeIPTablesUtilChains": False,
           "authentication": {"webhook": {"enabled": False}},
           "authorization": {"mode": "AlwaysAllow"}}

with open(TOP / "scripts/packaging/daemonset.yaml") as manifest:
    DAEMON_SET, = (each for each in yaml.safe_load_all(manifest) if each["kind"] == "DaemonSet")


def start() -> None:
    write("/etc/containerd/config.toml", CONTAINERD)
    write("/etc/kubernetes/cni/pods.conflist", json.dumps(NETWORK))
    write("/etc/kubernetes/kubelet.json", json.dumps(KUBELET))
    PODS.mkdir()
    run("ip", "address", "add", ADDRESS, "dev", "lo")
    run("systemctl", "restart", "containerd")
    for archive in BUILT / "cairn-image.tar", workloads.neighbour_archive():
        run("ctr", "--namespace=k8s.io", "images", "import", archive)
    start_service("kubelet", [BUILT / "kubelet", "--config=/etc/kubernetes/kubelet.json",
                              f"--hostname-override={NAME}", f"--node-ip={ADDRESS}"])


def stop() -> None:
    stop_services("kubelet", "containerd")
    # A container's first process ignores SIGTERM, for which systemd would wait.
    run("systemctl", "kill", "--signal=KILL", "kubepods.slice")


def agent_spec() -> dict:
    """What the DaemonSet's controller would ask this node to run."""
    return copy.deepcopy(DAEMON_SET["spec"]["template"]["spec"])


class Pod:
    def __init__(self, namespace: str, name: str, spec: dict) -> None:
        # The kubelet adds its own name to a static pod's.
        self.name = f"{name}-{NAME}"
        self._file = PODS / f"{name}.json"
        # It ignores a file whose name starts with a dot, so it never reads half of one.
        draft = PODS / ".draft"
        draft.write_text(json.dumps({"apiVersion": "v1", "kind": "Pod", "spec": spec,
                                     "metadata": {"namespace": namespace, "name": name}}))
        draft.rename(self._file)

    def log(self) -> str:
        return "".join(path.read_text()
                       for path in Path("/var/log/pods").glob(f"*_{self.name}_*/*/*.log"))

    def wait_for(self, pattern: str) -> None:
        eventually(lambda: re.search(pattern, self.log()),
                   lambda: f"no '{pattern}' from {self.name}:\n{self.log()}\n{journal('kubelet')}")

    def container_id(self, container: str) -> str:
        link, = Path("/var/log/containers").glob(f"{self.name}_*_{container}-*.log")
        return link.stem[-64:]

    def delete(self) -> None:
        self._file.unlink()
