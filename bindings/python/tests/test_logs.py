"""The logger `nivid`."""

import logging
import threading

from support import PATIENCE, OnAStore, wait_until


class Logs(OnAStore):
    def test_a_handler_that_hangs_and_then_raises_delays_no_call(self) -> None:
        logger, released = logging.getLogger("nivid"), threading.Event()
        records: list[logging.LogRecord] = []

        def listen(record: logging.LogRecord) -> bool:
            records.append(record)
            if 'generator="logs"' in record.getMessage():
                released.wait(PATIENCE)
                raise RuntimeError("on purpose")
            return False

        def claims(name: str) -> list[int]:
            texts = ((it.levelno, it.getMessage()) for it in records)
            return [level for level, text in texts if "claimed a node" in text and name in text]

        self.addCleanup(setattr, logging, "raiseExceptions", logging.raiseExceptions)
        self.addCleanup(logger.setLevel, logger.level)
        self.addCleanup(logger.removeFilter, listen)
        logging.raiseExceptions = False
        logger.setLevel(logging.INFO)
        logger.addFilter(listen)

        self.ids.generator("logs")
        wait_until(lambda: 'generator="logs"' in str([it.getMessage() for it in records]))
        self.assertEqual(len(self.ids.generator("slow").take(40)), 40)
        released.set()
        wait_until(lambda: claims("slow"))
        self.assertEqual(claims("slow")[0], logging.INFO)

    def test_a_forked_child_logs_its_own_records_and_the_last_ones_arrive(self) -> None:
        printed = self.program("""
            import logging, os, threading, nivid
            parent, seen = os.getpid(), threading.Event()
            def listen(record):
                if "claimed a node ID" in record.getMessage():
                    os.write(1, b"parent " if os.getpid() == parent else b"child ")
                    seen.set()
            logging.getLogger("nivid").setLevel("INFO")
            logging.getLogger("nivid").addFilter(listen)
            ids = nivid.open()
            logs = ids.generator("logs")
            if not os.fork():
                seen = threading.Event()
                logs.next()
                seen.wait(30)
                os._exit(0)
            os.wait()
            ids.generator("slow")
        """)
        self.assertEqual(sorted(printed), ["child", "parent", "parent"])
