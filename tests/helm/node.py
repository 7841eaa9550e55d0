"""Runs the real binaries as a kubelet would run a Deployment's pods, but as plain processes.

Only places change: a mount becomes a folder, and a container's port or a Service's name becomes a
free port of 127.0.0.1.
"""

import os
import re
import socket
import ssl
import subprocess
import tempfile
import time
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path

import image
from chart import Refused, container, run, selects
from launcher.instance import HOST, free_ports


def binaries():
    return Path(os.environ["TARN_BINARY"]).parent


def tarn(url, token, *arguments, ca=None):
    env = {"TARN_URL": url, "TARN_TOKEN": token} | ({"TARN_CA_CERT": str(ca)} if ca else {})
    command = [binaries() / "tarn", *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=90, check=False)
    if done.returncode != 0:
        raise Refused(done.stderr)
    return done.stdout


def http(scheme, port, path, ca=None, body=None, headers=None, host=HOST):
    if scheme.lower() == "http":
        connection = HTTPConnection(host, port, timeout=10)
    else:
        trust = ssl.create_default_context(cafile=ca)
        connection = HTTPSConnection(host, port, timeout=10, context=trust)
    try:
        connection.request("POST" if body else "GET", path, body, headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    finally:
        connection.close()


def eventually(condition, explain):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)


class Container:
    """`mounts` gives the folder for each mount's path, and `addresses` what replaces each one."""

    def __init__(self, folder, arguments, variables, mounts, addresses):
        places = {path: str(place) for path, place in mounts.items()}
        mounted = re.compile(f"(?:^|(?<==))({'|'.join(map(re.escape, places))})(?=/|$)")

        def moved(text):
            for address, local in addresses.items():
                text = text.replace(address, local)
            assert not re.search(r"0\.0\.0\.0|\.svc\b", text), f"nothing is at {text}"
            return mounted.sub(lambda path: places[path[1]], text)

        given = {"TMPDIR": "/tmp"} | image.variables() | variables
        self.variables = {name: moved(value) for name, value in given.items()}
        self.variables["PATH"] = os.pathsep.join([str(binaries()), os.environ["PATH"]])
        self._log = folder / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [moved(it) for it in arguments],
                env=self.variables,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def log(self):
        return self._log.read_text()

    def wait_until(self, ready):
        def is_ready():
            if self.process.poll() is not None:
                raise Refused(self.log())
            return ready()

        eventually(is_ready, self.log)

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(40)
        finally:
            self.process.kill()


class Pod(Container):
    def __init__(self, folder, spec, ports, ca, *rest):
        super().__init__(folder, spec["args"], *rest)
        self.spec, self._ports, self._ca = spec, ports, ca

    def port(self, port):
        return self._ports[port]

    def passes(self, name):
        probe = self.spec[name]
        try:
            if get := probe.get("httpGet"):
                return http(get["scheme"], self.port(get["port"]), get["path"], self._ca)[0] == 200
            if grpc := probe.get("grpc"):
                return "SERVING" in _grpc_health(self.port(grpc["port"])).split('"')
            socket.create_connection((HOST, self.port(probe["tcpSocket"]["port"])), 5).close()
            return True
        except (OSError, HTTPException, Refused):
            return False

    def wait_for_probes(self):
        first, *others = [it for it in ("startup", "readiness", "liveness") if self._has(it)]
        self.wait_until(lambda: self.passes(f"{first}Probe"))
        assert others and all(self.passes(f"{it}Probe") for it in others)

    def _has(self, probe):
        return f"{probe}Probe" in self.spec


def _grpc_health(port):
    # The worker has no reflection.
    proto = ["-import-path", Path(__file__).parent, "-proto", "health.proto"]
    call = ["-plaintext", f"{HOST}:{port}", "grpc.health.v1.Health/Check"]
    return run("grpcurl", *proto, *call).stdout


class Node:
    def __init__(self, namespace, folder, ca):
        self._namespace, self._folder, self._ca = namespace, folder, ca
        self._ports = {}
        self._pods = []

    def claim(self, name):
        folder = self._folder / f"claim-{name}"
        folder.mkdir(exist_ok=True)
        return folder

    def start(self, name, replica=0):
        """Returns once the pod's probes pass. Services lead to the first replica."""
        listed = self._namespace.get("deployments,services")["items"]
        deployments = {it["metadata"]["name"]: it for it in listed if it["kind"] == "Deployment"}
        deployment, secrets = deployments[name], self._namespace.secrets()
        spec, folder = container(deployment), Path(tempfile.mkdtemp(dir=self._folder))
        assert "command" not in spec

        ports = self._ports_of(deployment, replica)
        addresses = {f"0.0.0.0:{port}": f"{HOST}:{local}" for port, local in ports.items()}
        for service in (it for it in listed if it["kind"] == "Service"):
            [behind] = (
                it for it in deployments.values() if selects(service["spec"]["selector"], it)
            )
            host = f"{service['metadata']['name']}.{self._namespace.name}.svc"
            for port in service["spec"]["ports"]:
                local = self._ports_of(behind, 0)[port["targetPort"]]
                addresses[f"{host}:{port['port']}"] = f"{HOST}:{local}"

        volumes = {it["name"]: it for it in deployment["spec"]["template"]["spec"]["volumes"]}
        mounts = {
            it["mountPath"]: self._volume(volumes[it["name"]], folder, secrets)
            for it in spec["volumeMounts"]
        }
        variables = {it["name"]: _value(it, secrets) for it in spec["env"]}
        pod = Pod(folder, spec, ports, self._ca, variables, mounts, addresses)
        self._pods.append(pod)
        pod.wait_for_probes()
        return pod

    def close(self):
        for pod in self._pods:
            pod.stop()

    def _ports_of(self, deployment, replica):
        """The local port for each container port, by its name and by its number."""
        ports = {}
        for port in container(deployment)["ports"]:
            key = (deployment["metadata"]["name"], replica, port["name"])
            local = self._ports.setdefault(key, free_ports(1)[0])
            ports |= {port["name"]: local, port["containerPort"]: local}
        return ports

    def _volume(self, volume, pod_folder, secrets):
        if claim := volume.get("persistentVolumeClaim"):
            return self.claim(claim["claimName"])
        folder = pod_folder / volume["name"]
        folder.mkdir()
        if secret := volume.get("secret"):
            for item in secret["items"]:
                (folder / item["path"]).write_text(secrets[secret["secretName"]][item["key"]])
        return folder


def _value(variable, secrets):
    if "value" in variable:
        return variable["value"]
    reference = variable["valueFrom"]["secretKeyRef"]
    return secrets[reference["name"]][reference["key"]]
