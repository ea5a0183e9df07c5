import sys
from pathlib import Path

import pytest

from zoo import runtime


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for nvidia-smi is a shell script")
@pytest.mark.parametrize(
    ("listing", "device", "visible", "advised"),
    [
        ("GPU 0: NVIDIA", "CPU", None, True),
        ("GPU 0: NVIDIA", "GPU", None, False),
        ("GPU 0: NVIDIA", "CPU", "", False),
        ("No devices found.", "CPU", None, False),
    ],
)
def test_an_unused_gpu_brings_the_install_line(listing, device, visible, advised, monkeypatch):
    tool = Path("nvidia-smi").absolute()
    tool.write_text(f"#!/bin/sh\necho '{listing}'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tool.parent))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    advice = runtime.gpu_advice(device, runtime.backend().GPU_INSTALL)
    assert ("pip install" in (advice or "")) == advised
