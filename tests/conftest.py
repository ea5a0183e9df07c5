import os
import signal
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# The tests' models are so small that compiling them takes far longer than running them.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Runs write under the current directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ctrl_c_works():
    """A shell starts its background jobs, and so perhaps the tests, with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def zoo_command(monkeypatch, capsysbinary):
    """The bytes that `python -m zoo` prints, without the seconds that a new process takes."""
    from zoo import __main__ as command

    def run(*arguments):
        capsysbinary.readouterr()
        monkeypatch.setattr(sys, "argv", ["zoo", *map(str, arguments)])
        command._dispatch()
        return capsysbinary.readouterr().out

    return run
