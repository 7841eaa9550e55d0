"""Reports one run of the job `etl/daily_totals` with OpenLineage's own client.

Usage: openlineage_client.py URL TOKEN NAMESPACE INPUT OUTPUT

The job makes OUTPUT's `total` from INPUT's `amount`, and filters on INPUT's `status`.
"""

import sys
from datetime import datetime, timezone

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import column_lineage_dataset as lineage
from openlineage.client.transport.http import ApiKeyTokenProvider, HttpConfig, HttpTransport
from openlineage.client.uuid import generate_new_uuid

PRODUCER = "https://example.com/tarn-tests"


def column_lineage(namespace: str, source: str) -> lineage.ColumnLineageDatasetFacet:
    def used(field: str, kind: str, subtype: str) -> lineage.InputField:
        return lineage.InputField(namespace, source, field, [lineage.Transformation(kind, subtype)])

    return lineage.ColumnLineageDatasetFacet(
        fields={"total": lineage.Fields([used("amount", "DIRECT", "AGGREGATION")])},
        dataset=[used("status", "INDIRECT", "FILTER")],
    )


def main() -> None:
    url, token, namespace, source, target = sys.argv[1:]
    auth = ApiKeyTokenProvider({"api_key": token})
    client = OpenLineageClient(transport=HttpTransport(HttpConfig(url=url, auth=auth)))
    run, job = Run(str(generate_new_uuid())), Job("etl", "daily_totals")

    def emit(state: RunState, inputs: list[InputDataset], outputs: list[OutputDataset]) -> None:
        event = RunEvent(
            eventType=state,
            eventTime=datetime.now(timezone.utc).isoformat(),
            run=run,
            job=job,
            producer=PRODUCER,
            inputs=inputs,
            outputs=outputs,
        )
        client.emit(event)

    # As with Spark, no one event of the run says everything.
    emit(RunState.START, [InputDataset(namespace, source)], [])
    output = OutputDataset(
        namespace, target, facets={"columnLineage": column_lineage(namespace, source)}
    )
    emit(RunState.RUNNING, [], [output])
    emit(RunState.COMPLETE, [], [])


if __name__ == "__main__":
    main()
