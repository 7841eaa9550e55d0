"""Creates and describes topics with librdkafka, which shares no code with Tarn.

kafka_admin.py SERVERS create TOPIC PARTITIONS [KEY=VALUE]...
kafka_admin.py SERVERS describe TOPIC
"""

import json
import sys
import time

from confluent_kafka import KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

PATIENCE_SECONDS = 30


def describe(admin: AdminClient, name: str) -> dict[str, object]:
    topic = admin.describe_topics(TopicCollection([name]))[name].result()
    resource = ConfigResource("topic", name)
    configs = admin.describe_configs([resource])[resource].result()
    return {
        # librdkafka prints ids in the standard alphabet, and Kafka's tools in the URL-safe one.
        "id": str(topic.topic_id).replace("+", "-").replace("/", "_"),
        "partitions": len(topic.partitions),
        "replicas": len(topic.partitions[0].replicas),
        "configs": {key: entry.value for key, entry in configs.items()},
    }


def describe_once_known(admin: AdminClient, name: str) -> dict[str, object]:
    """The broker hears of a new topic a moment after the controller has made it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return describe(admin, name)
        except KafkaException:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def main() -> None:
    servers, verb, name, *rest = sys.argv[1:]
    admin = AdminClient({"bootstrap.servers": servers})
    if verb == "create":
        configs = dict(pair.split("=", 1) for pair in rest[1:])
        admin.create_topics([NewTopic(name, int(rest[0]), 1, config=configs)])[name].result()
    print(json.dumps(describe_once_known(admin, name)))


if __name__ == "__main__":
    main()
