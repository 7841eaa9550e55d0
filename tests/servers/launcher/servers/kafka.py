"""Apache Kafka: one KRaft node, with a listener for each security protocol."""

from pathlib import Path

from .. import certs, jvm
from ..install import maven
from ..instance import HOST, PASSWORD, USER, Details, Instance, free_ports
from .base import Server

PROTOCOLS = ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]
SCRAM = ["SCRAM-SHA-256", "SCRAM-SHA-512"]
SECURITY = "org.apache.kafka.common.security"
LOGINS = f"""\
KafkaServer {{
  {SECURITY}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";
  {SECURITY}.scram.ScramLoginModule required;
}};
"""
# Any 16 bytes in base64 will do.
CLUSTER_ID = "dGFybi10ZXN0LWthZmthIQ"


class Kafka(Server):
    def install(self) -> Path:
        certs.install()
        return maven.install("kafka")

    def start(self, home: Path, instance: Instance) -> Details:
        tls = certs.issue(instance)
        keystore = instance.write("keystore.pem", tls.key.read_text() + tls.cert.read_text())
        controller, *addresses = (f"{HOST}:{port}" for port in free_ports(1 + len(PROTOCOLS)))
        listeners = dict(zip(PROTOCOLS, addresses, strict=True))
        public = ",".join(f"{name}://{address}" for name, address in listeners.items())
        protocols = ",".join(f"{name}:{name}" for name in PROTOCOLS)
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": instance.folder / "data",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"{public},CONTROLLER://{controller}",
            "advertised.listeners": public,
            "listener.security.protocol.map": f"{protocols},CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": ",".join(["PLAIN", *SCRAM]),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            # Internal topics default to three replicas, which one node cannot hold.
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            # Less waiting and less memory.
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "num.network.threads": 1,
        }
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        config = instance.write("server.properties", lines)

        storage = jvm.command(home, "kafka.tools.StorageTool", jvm.log_level("warn"))
        users = [f"--add-scram={name}=[name={USER},password={PASSWORD}]" for name in SCRAM]
        instance.run([*storage, "format", "--config", config, "--cluster-id", CLUSTER_ID, *users])

        properties = {
            **jvm.log_level("warn"),
            "org.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer": "info",
            "java.security.auth.login.config": instance.write("jaas.conf", LOGINS),
        }
        instance.start([*jvm.command(home, "kafka.Kafka", properties), config])
        instance.wait_for_log("Kafka Server started")
        return {
            **{name.lower(): address for name, address in listeners.items()},
            "user": USER,
            "password": PASSWORD,
            "ca_cert": str(tls.ca),
            "version": maven.version("kafka"),
        }
