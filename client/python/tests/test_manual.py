import re
import subprocess
from pathlib import Path

from servers import command

MANUAL = Path(__file__).parents[3] / "docs/python.md"


def test_the_manuals_examples_run_against_the_demo(monkeypatch, capsys):
    demo = command("demo", "--listen=127.0.0.1:0")
    with subprocess.Popen(demo, stdout=subprocess.PIPE, text=True) as server:
        try:
            monkeypatch.setenv("TARN_URL", server.stdout.readline().split()[-1])
            assert any(line.startswith("Serving on") for line in server.stdout)
            for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
                exec(example, {})
        finally:
            server.terminate()
    printed = capsys.readouterr().out
    for expected in ("customers ['email']", " -> ", "EUR 1.08", "SUCCEEDED", "unchanged:"):
        assert expected in printed
