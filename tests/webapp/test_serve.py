"""The `serve` command, on granian."""

import os
import signal
import socket
import subprocess
import sys
from urllib.request import urlopen

import pytest

import sageadvice
from tests.made_up import small_settings


def test_a_further_host_serves_without_heavy_imports_and_stops_cleanly(store, tmp_path):
    study = store(small_settings() | {"title": "Étude"})
    command = ["serve", "--database", str(study.database.url), "--study", "small", "--port", "0"]
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "LC_ALL": "C", "PYTHONUTF8": "0"}

    with (tmp_path / "errors").open("w+b") as errors:
        server = subprocess.Popen(
            [sys.executable, "-m", "sageadvice", *command],
            stdout=subprocess.PIPE,
            stderr=errors,
            env=env,
        )
        try:
            link = next(line for line in server.stdout if line.startswith(b"Participants:"))
            with urlopen(link.split()[-1].decode()) as reply:
                assert "Étude" in reply.read().decode()
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate(timeout=30)
        errors.seek(0)
        imported = errors.read().decode(errors="replace").split()
    assert server.returncode == 0
    assert "flask" in imported
    assert not {"pandas", "sklearn", "shap", "Traceback"} & set(imported)


def test_a_busy_port_is_a_clear_error_before_anything_is_stored(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(sageadvice.InputError, match=f"port {port}.*--port"):
            sageadvice.serve(tmp_path, port=port)
    assert not list(tmp_path.iterdir())
