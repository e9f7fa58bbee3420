"""Usage: pandas_bench.py ADDRESS TRACE ANCHOR

Times reading all events into a pandas frame, with python3-otf2 (the baseline) and with traceq.
Prints both durations in seconds. The baseline reads only the first million events, which must
equal traceq's, and its duration is extrapolated to all events.
"""

import itertools
import statistics
import sys
import time

import otf2
import pandas as pd

import traceq

BASELINE_EVENT_COUNT = 1_000_000


def allow_duplicate_definitions():
    """Patches python3-otf2, which rejects the trace md because EZTrace defines a group twice."""
    register = otf2.registry._RefRegistry._register

    def register_if_new(registry, definition):
        if definition._ref not in registry._elements_by_ref:
            register(registry, definition)

    otf2.registry._RefRegistry._register = register_if_new


def read_with_otf2(anchor):
    with otf2.reader.open(anchor) as trace:
        rows = [
            (
                event.time,
                location.name,
                type(event).__name__,
                getattr(getattr(event, "region", None), "name", None),
            )
            for location, event in itertools.islice(trace.events, BASELINE_EVENT_COUNT)
        ]
    return pd.DataFrame(rows, columns=["time", "location", "kind", "region"])


def time_call(function):
    """Returns the duration of `function()` in seconds, and its result."""
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def main(address, name, anchor):
    allow_duplicate_definitions()
    trace = traceq.connect(address).trace(name)
    baseline_seconds, baseline_frame = time_call(lambda: read_with_otf2(anchor))
    traceq_frame = trace.events(limit=BASELINE_EVENT_COUNT)
    if (
        traceq_frame.time.tolist() != baseline_frame.time.tolist()
        or traceq_frame.region.value_counts().to_dict()
        != baseline_frame.region.value_counts().to_dict()
    ):
        sys.exit("the frames from traceq and python3-otf2 differ in times or region counts")
    runs = [time_call(lambda: len(trace.events())) for _ in range(5)]
    _, event_count = runs[0]
    traceq_seconds = statistics.median(seconds for seconds, _ in runs)
    print(baseline_seconds * event_count / len(baseline_frame), traceq_seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
