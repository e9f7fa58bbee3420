"""Usage: interfaces_bench.py ADDRESS METHOD REQUEST_HEX

Times one query, first read as a pandas frame and then in the row encoding. Prints one line for
each: the median duration in seconds, and the record count.
"""

import statistics
import sys
import time
import warnings

import traceq
from traceq import _api
from traceq._frames import Layout
from traceq._result import QueryResult


def main(address, method, request_hex):
    connection = traceq.connect(address)._connection
    request_class = _api.get_message_class(f"{method}Request")

    def read_as_frame(request):
        result = QueryResult(connection, method, request, Layout(include_kind=True))
        return len(result.read_all())

    def read_as_rows(request):
        request.options.encoding = _api.get_enum_value("ENCODING_ROWS")
        return sum(
            len(response.page.rows) for response in connection.stream_responses(method, request)
        )

    for read_records, run_count in ((read_as_frame, 3), (read_as_rows, 1)):
        durations = []
        for _ in range(run_count):
            request = request_class.FromString(bytes.fromhex(request_hex))
            start_time = time.perf_counter()
            record_count = read_records(request)
            durations.append(time.perf_counter() - start_time)
        print(statistics.median(durations), record_count)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
