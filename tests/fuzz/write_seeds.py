"""write_seeds.py WRITTEN_TRACES FOLDER: the fuzzers' first inputs, all from this project."""

import sys
import tempfile
import zlib
from pathlib import Path

import zstandard
from support import Daemon, run

import traceq

LOGS = [
    "time,power [W],host\n2026-03-01T12:00:00Z,1.5,a\n2026-03-01T12:00:01Z,N/A,b\n",
    '\ufeffTitle\r\nDate;Time;"Load; %"\r\n;;W\r\n'
    "01.03.2026;12:00:00;1,5\r\n01.03.2026;12:00:01;2,5\r\n",
    "# Comment\ntime_ms\tcount\n1700000000000\t18446744073709551615\n1700000000010\t-1\nEnd\n",
]
SPECIFICATIONS = ["Received:uint@/proc/net/dev+r=3;c=1;d", "a:int16_bin@/x+b=4;p,float@/y+s=,;l=2"]


def pack(folder, change=lambda name, data: (name, data)):
    files = (
        change(str(p.relative_to(folder)), p.read_bytes()) for p in sorted(folder.rglob("*.*"))
    )
    return b"\n==FILE==\n".join(name.encode() + b"\n" + data for name, data in files)


def compress(name, data):
    stream = zlib.compressobj()
    return (
        (name, data)
        if name.endswith(".otf")
        else (f"{name}.z", stream.compress(data) + stream.flush(zlib.Z_FULL_FLUSH))
    )


def sampler_log():
    with tempfile.TemporaryDirectory() as folder:
        run(
            "traceq-sample",
            "up:double@/proc/uptime,gone:/absent",
            "--output",
            f"{folder}/log.csv",
            "--",
            "sleep",
            "0.05",
            status=None,
        )
        return pack(Path(folder))


def seeds(written):
    yield (
        "otf2",
        [pack(written / name) for name in ("ring/otf2", "random0", "random3", "odd")]
        + [pack(folder) for folder in written.glob("seeds/otf2*")],
    )
    folders = [written / "ring/otf", *written.glob("seeds/otf-*")]
    yield "otf", [pack(folder) for folder in folders] + [pack(folders[0], compress)]
    yield "clog2", [pack(written / "ring/clog2")]
    yield "csv", [b"log.csv\n" + log.encode() for log in LOGS] + [sampler_log()]
    yield "sampler", [text.encode() for text in SPECIFICATIONS]
    with Daemon(written) as daemon:
        connection = traceq.connect(daemon.address)._connection
        pages = []
        for method in ("ReadDefinitions", "ReadEvents", "ReadProfile", "ListMetrics"):
            for encoding in (1, 2):
                request = traceq._api.message_class(f"{method}Request")(
                    trace="random0", options={"limit": 80, "encoding": encoding}
                )
                pages += [
                    r.page for r in connection.stream(method, request) if r.page.HasField("header")
                ]
        yield "columns", [page.SerializeToString() for page in pages]
        yield (
            "cursor",
            [pages[0].cursor.encode()] + [bytes([method, 1]) + bytes(23) for method in range(14)],
        )
        index = next(daemon.index.iterdir()).read_bytes()
        magic = zstandard.FRAME_HEADER
        yield (
            "index",
            [index]
            + [
                zstandard.ZstdDecompressor().decompressobj().decompress(magic + block)
                for block in index.split(magic)[1:]
            ],
        )


if __name__ == "__main__":
    for target, inputs in seeds(Path(sys.argv[1])):
        folder = Path(sys.argv[2]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed{number}").write_bytes(data)
