"""Run as a program on a database. Migrates a copy of it in each of the folders 1, 2, 3… beside it.

The process that migrates copy N is killed by SIGKILL as its Nth SQL statement begins. The last one finishes.
"""

import itertools
import os
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

from axonx_bot.store import Store


def migrate(path, fatal):
    connect, count = sqlite3.connect, itertools.count(1)

    def trace(statement):
        if not statement.lstrip().upper().startswith(("SELECT", "--")) and next(count) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(database, *arguments, **options):
        connection = connect(database, *arguments, **options)
        if str(path) in str(database):
            connection.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the disk, as in a large file
            connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = traced
    with Store.open(path):
        os._exit(0)


def main(original):
    for number in itertools.count(1):
        folder = original.with_name(str(number))
        folder.mkdir()
        copy = Path(shutil.copy(original, folder))
        if not (child := os.fork()):
            migrate(copy, number)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            sys.exit(status)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
