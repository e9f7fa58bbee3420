"""HPC traces from a traceqd daemon, as pandas frames.

>>> run = traceq.connect().trace("run42")
>>> run.profile(start="50%", top=10)
"""

from traceq._client import Client, connect
from traceq._errors import LostDataWarning, NoteWarning, TraceqError
from traceq._trace import Anomaly, Batches, Info, Trace

__all__ = [
    "Anomaly",
    "Batches",
    "Client",
    "Info",
    "LostDataWarning",
    "NoteWarning",
    "Trace",
    "TraceqError",
    "connect",
]
