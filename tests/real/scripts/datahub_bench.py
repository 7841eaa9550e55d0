"""Times one DataHub ingestion of a Hive Metastore into a file.

datahub_bench.py PATH_OF_DATAHUB HOST:PORT
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    program, address = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        output, recipe = Path(folder, "out.json"), Path(folder, "recipe.yml")
        source = {"connection_type": "thrift", "host_port": address, "use_kerberos": False}
        recipe.write_text(
            json.dumps(
                {
                    "source": {"type": "hive-metastore", "config": source},
                    "sink": {"type": "file", "config": {"filename": str(output)}},
                }
            )
        )
        variables = {**os.environ, "DATAHUB_TELEMETRY_ENABLED": "false", "HOME": folder}
        command = [program, "ingest", "-c", str(recipe), "--no-default-report"]
        started = time.monotonic()
        subprocess.run(command, env=variables, check=True, capture_output=True)
        seconds = time.monotonic() - started
        tables = output.read_text().count('"com.linkedin.pegasus2avro.schema.SchemaMetadata"')
        tables += output.read_text().count('"aspectName": "schemaMetadata"')
    kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(
        json.dumps({"seconds": seconds, "peak_megabytes": kilobytes * 1024 / 1e6, "tables": tables})
    )


if __name__ == "__main__":
    main()
