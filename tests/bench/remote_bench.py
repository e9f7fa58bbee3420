"""Usage: remote_bench.py ROOT INDEX_DIRECTORY

Queries the trace md with TLS over an emulated link of 100 Mbit/s and 30 ms round-trip time.

The daemon and the clients run in separate network namespaces. This process forwards the packets
between them, because not every kernel can delay packets. Prints, in seconds and bytes: the
round-trip time; the latency of a window query, of a timeline query and of a window query through
the CLI; and the size and duration of the full event stream.
"""

import collections
import fcntl
import os
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from support import CertificateAuthority, Daemon, run_command

import traceq

ROUND_TRIP_SECONDS = 0.03
BYTES_PER_SECOND = 12.5e6
MAX_QUEUE_SECONDS = 0.1
DAEMON_IP, CLIENT_IP = "192.0.2.1", "192.0.2.2"
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


def forward_packets(source, sink):
    """Copies packets between two TUN devices, with the link's delay and bandwidth.

    Drops a packet that would queue for more than MAX_QUEUE_SECONDS.
    """
    queue, busy_until = collections.deque(), 0
    while True:
        timeout_seconds = max(0, queue[0][0] - time.monotonic()) if queue else None
        if select.select([source], [], [], timeout_seconds)[0]:
            packet, now = os.read(source, 2000), time.monotonic()
            if busy_until < now + MAX_QUEUE_SECONDS:
                busy_until = max(busy_until, now) + len(packet) / BYTES_PER_SECOND
                queue.append((busy_until + ROUND_TRIP_SECONDS / 2, packet))
        while queue and queue[0][0] <= time.monotonic():
            os.write(sink, queue.popleft()[1])


def create_endpoint(namespace, local_ip, peer_ip):
    """Creates the network namespace `namespace` with a TUN device, and returns the device's fd."""
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", namespace.encode(), TUN_WITHOUT_HEADER))
    run_command("ip", "netns", "add", namespace)
    run_command("ip", "link", "set", namespace, "netns", namespace)
    run_command(
        "ip", "-n", namespace, "address", "add", local_ip, "peer", peer_ip, "dev", namespace
    )
    run_command("ip", "-n", namespace, "link", "set", namespace, "up")
    return device


def measure_median_seconds(function, run_count):
    """Returns the median duration of `function(run_index)` over `run_count` runs."""
    durations = []
    for run_index in range(run_count):
        start_time = time.perf_counter()
        function(run_index)
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def run_client():
    """Runs the queries and prints the measurements. Called in the client's network namespace."""
    trace = traceq.connect()["md"]
    info = trace.info()

    def get_window(run_index):
        start = info.begin + (info.end - info.begin) * (run_index + 1) // 20
        return start, start + info.ticks_per_second // 1000

    def read_received_bytes():
        lines = Path("/proc/self/net/dev").read_text().splitlines()[2:]
        return sum(int(line.partition(":")[2].split()[0]) for line in lines)

    def query_window(run_index):
        start, end = get_window(run_index)
        trace.events(start=start, end=end)

    def query_timeline(run_index):
        start, _ = get_window(run_index)
        trace.timeline(100, start=start)

    def query_window_with_cli(run_index):
        start, end = get_window(run_index)
        run_command("traceq", "events", "md", f"--from=@{start}", f"--to=@{end}")

    print(ROUND_TRIP_SECONDS)
    print(measure_median_seconds(query_window, 15))
    print(measure_median_seconds(query_timeline, 15))
    print(measure_median_seconds(query_window_with_cli, 5))
    initial_bytes = read_received_bytes()
    seconds = measure_median_seconds(
        lambda _: subprocess.run(["traceq", "events", "md"], stdout=subprocess.DEVNULL, check=True),
        1,
    )
    print(read_received_bytes() - initial_bytes, seconds)


def main(root, index_directory):
    namespaces = [f"tq{os.getpid()}{suffix}" for suffix in "dc"]
    try:
        devices = [
            create_endpoint(namespaces[0], DAEMON_IP, CLIENT_IP),
            create_endpoint(namespaces[1], CLIENT_IP, DAEMON_IP),
        ]
        for pair in (devices, devices[::-1]):
            threading.Thread(target=forward_packets, args=pair, daemon=True).start()
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            authority = CertificateAuthority(directory / "tls")
            cert, key = authority.issue_certificate("daemon", f"IP:{DAEMON_IP}")
            token = run_command(
                "traceqd", "token", "bench", "--tokens", directory / "tokens"
            ).stdout
            (directory / "access").write_text("bench: .")
            flags = [
                "--listen",
                f"{DAEMON_IP}:7430",
                "--tokens",
                directory / "tokens",
                "--access",
                directory / "access",
                "--tls-cert",
                cert,
                "--tls-key",
                key,
            ]
            client_environment = {
                "TRACEQ_SERVER": f"{DAEMON_IP}:7430",
                "TRACEQ_TOKEN": token,
                "TRACEQ_CA": str(authority.ca),
            }
            with Daemon(
                root,
                *flags,
                index_directory=index_directory,
                wrapper=["ip", "netns", "exec", namespaces[0]],
            ):
                command = ["ip", "netns", "exec", namespaces[1], sys.executable, "-B", __file__]
                print(run_command(*command, env={**os.environ, **client_environment}).stdout)
    finally:
        for namespace in namespaces:
            run_command("ip", "netns", "delete", namespace, expected_status=None)


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        run_client()
