"""Times one DataHub ingestion into a file, and counts the benchmark's tables and columns in it.

datahub_bench.py PATH_OF_DATAHUB SOURCE

SOURCE is the `source` of a recipe, as JSON.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# A nested column is written as several fields, whose paths all hold its name.
COLUMN = re.compile(r"column_\d+")
# `datahub ingest` would also look online for a newer version, and that would count as its time.
INGEST = """
import json, sys
from datahub.ingestion.run.pipeline import Pipeline
pipeline = Pipeline.create(json.loads(sys.argv[1]), report_to=None)
pipeline.run()
pipeline.raise_from_status()
"""
OFFLINE = {"DATAHUB_TELEMETRY_ENABLED": "false", "AWS_EC2_METADATA_DISABLED": "true"}


def schemas(records: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each dataset's URN and schema. Sources write them as single aspects or inside snapshots."""
    for record in records:
        if record.get("aspectName") == "schemaMetadata":
            yield record["entityUrn"], record["aspect"]["json"]
        for snapshot in record.get("proposedSnapshot", {}).values():
            for aspect in snapshot["aspects"]:
                if schema := aspect.get("com.linkedin.pegasus2avro.schema.SchemaMetadata"):
                    yield snapshot["urn"], schema


def count(output: Path) -> dict[str, int]:
    columns = {
        urn: {name for field in schema["fields"] for name in COLUMN.findall(field["fieldPath"])}
        for urn, schema in schemas(json.loads(output.read_text()))
    }
    return {"tables": len(columns), "columns": sum(map(len, columns.values()))}


def main() -> None:
    program, source = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.json")
        sink = {"type": "file", "config": {"filename": str(output)}}
        recipe = json.dumps({"source": json.loads(source), "sink": sink})
        variables = {**os.environ, **OFFLINE, "HOME": folder}
        command = [str(Path(program).with_name("python")), "-c", INGEST, recipe]
        started = time.monotonic()
        ended = subprocess.run(command, env=variables, capture_output=True, text=True)
        seconds = time.monotonic() - started
        if ended.returncode:
            sys.exit(f"DataHub failed:\n{ended.stderr[-4000:]}\n{ended.stdout[-4000:]}")
        counts = count(output)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(json.dumps({"seconds": seconds, "peak_megabytes": megabytes, **counts}))


if __name__ == "__main__":
    main()
