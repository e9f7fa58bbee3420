"""Logs, metrics, the configuration file and the idle exit."""

import json
import shutil
import signal
import subprocess

import pytest
from support import Daemon, run_command, wait_until


def test_log_escapes_special_characters_in_trace_names(generated_trace_directory, tmp_path):
    name = 'a"\n\033[31mé'
    shutil.copytree(generated_trace_directory / "special_characters", tmp_path / name)
    with Daemon(tmp_path) as daemon:
        daemon.process.send_signal(signal.SIGHUP)
        daemon.run_traceq("index", name)
        daemon.stop()
        records = [json.loads(line) for line in daemon.read_log().splitlines()]
        assert [record["event"] for record in records] == ["serving", "indexed", "stopping"]
        assert records[1]["trace"] == f"{name}/traces.otf2"
        assert daemon.read_log().isascii()


def test_metrics_count_requests_without_trace_names(generated_trace_directory):
    with Daemon(generated_trace_directory, "--metrics", "127.0.0.1:0") as daemon:
        for _ in range(3):
            daemon.run_traceq("events", "random1")
        daemon.run_traceq("events", "absent", expected_status=1)
        metrics = daemon.fetch_metrics()
        assert metrics['traceq_requests_total{code="OK",method="ReadEvents"}'] == 3
        assert metrics['traceq_requests_total{code="NOT_FOUND",method="ReadEvents"}'] == 1
        assert metrics['traceq_request_seconds_count{method="ReadEvents"}'] == 4
        assert metrics['traceq_indexing_seconds_count{code="OK"}'] == 1
        assert metrics["traceq_cache_hits_total"] == 2 * metrics["traceq_cache_misses_total"] > 0
        assert (
            metrics["traceq_index_folder_bytes"]
            == next(daemon.index_directory.iterdir()).stat().st_size
        )
        assert metrics["process_resident_memory_bytes"] > 1 << 20
        assert not any("random" in name or "absent" in name for name in metrics)


@pytest.mark.parametrize(("byte_order_mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_configuration_file_sets_flags(
    generated_trace_directory, tmp_path, byte_order_mark, newline
):
    lines = [
        f'{byte_order_mark}root = "{generated_trace_directory}"',
        "# A comment",
        f'listen = ["unix:{tmp_path}/a", "unix:{tmp_path}/b"]',
        f"index-dir = {tmp_path}/index",
        'memory = "300MiB"',
        "threads = 3",
        'idle-exit = "1s"',
    ]
    (tmp_path / "conf").write_text(newline.join(lines))
    run_command(
        "traceqd",
        "index",
        generated_trace_directory / "special_characters",
        "--config",
        tmp_path / "conf",
    )
    with subprocess.Popen(
        ["traceqd", "--config", tmp_path / "conf", "--threads", "2"], stderr=subprocess.PIPE
    ) as daemon:
        serving_record = json.loads(daemon.stderr.readline())
        assert (serving_record["memory_mib"], serving_record["threads"]) == (300, 2)
        run_command("traceq", "info", "special_characters", "--server", tmp_path / "b")
        assert json.loads(daemon.stderr.readline())["cause"] == "idle"
    assert daemon.returncode == 0


def test_configuration_error_names_key_or_file(tmp_path):
    (tmp_path / "conf").write_text("acess = x\n")
    result = run_command("traceqd", ".", "--config", tmp_path / "conf", expected_status=2)
    assert 'conf: unknown flag "acess"' in result.stderr
    assert (
        "absent"
        in run_command("traceqd", ".", "--config", tmp_path / "absent", expected_status=2).stderr
    )


def test_open_call_prevents_idle_exit(generated_trace_directory):
    with Daemon(generated_trace_directory, "--idle-exit", "1s") as daemon:
        with subprocess.Popen(
            daemon.build_command("events", "long"), stdout=subprocess.PIPE
        ) as stalled_reader:
            stalled_reader.stdout.read(1)
            with pytest.raises(subprocess.TimeoutExpired):
                daemon.process.wait(1.6)
            stalled_reader.kill()
        wait_until(lambda: daemon.process.poll() == 0)
