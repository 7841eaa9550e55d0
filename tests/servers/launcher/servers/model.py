"""A small language model from Hugging Face, under `transformers serve` on the CPU."""

from pathlib import Path

from ..commands import run
from ..install import cache, conda
from ..instance import HOST, Details, Instance, free_ports
from .base import Server

VERSION = "5.17.0"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"

# PyPI's torch would bring gigabytes of CUDA.
PACKAGES = [
    "python=3.11.14",
    "pytorch=2.13.0=cpu*",
    f"transformers={VERSION}",
    "huggingface_hub=1.32.0",
    "accelerate=1.13.0",
    "fastapi=0.136.3",
    "uvicorn=0.48.0",
    "openai=2.29.0",
    "requests=2.34.2",
]


def _programs() -> Path:
    return conda.install("transformers", *PACKAGES) / "bin"


class Model(Server):
    def install(self) -> Path:
        programs = _programs()

        def download(folder: Path) -> None:
            files = ["--include=*.json", "--include=merges.txt", "--include=model.safetensors"]
            where = [f"--revision={REVISION}", f"--local-dir={folder}"]
            run([programs / "hf", "download", MODEL, *files, *where])

        return cache.entry("model", f"{MODEL}@{REVISION}", download)

    def start(self, home: Path, instance: Instance) -> Details:
        [port] = free_ports(1)
        listen = [f"--host={HOST}", f"--port={port}"]
        on_cpu = ["--device=cpu", "--dtype=float32"]
        # One thread, since threads that wait for busy cores are slower than none.
        env = {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
        instance.start([_programs() / "transformers", "serve", home, *listen, *on_cpu], env)
        instance.wait_for_log("Uvicorn running")
        return {"url": f"http://{HOST}:{port}/v1", "model": str(home), "version": VERSION}
