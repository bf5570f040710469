"""Processes that end without `close`."""

from support import OnAStore


class Exits(OnAStore):
    def assert_next(self, number: int) -> None:
        self.assertEqual(self.ids.generator("users").next_int(), number)

    def test_ranges_go_back_after_the_applications_own_handlers(self) -> None:
        source = """
            import atexit, sys
            atexit.register(lambda: print(users.next()))
            import nivid
            users = nivid.open().generator("users")
            print(users.next())
            if sys.argv[1] == "leak":
                import ctypes
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(users))
                sys.exit()
        """
        self.assertEqual(self.program(source, "free"), ["1", "2"])
        self.assertEqual(self.program(source, "leak"), ["3", "4"])
        self.assert_next(5)

    def test_ranges_go_back_when_nothing_holds_them(self) -> None:
        printed = self.program("""
            import gc, nivid
            gc.disable()
            for _ in range(3):
                print(nivid.open().generator("users").next())
        """)
        self.assertEqual(printed, ["1", "2", "3"])

    def test_daemon_threads_in_nivid_neither_hold_up_nor_crash_the_exit(self) -> None:
        source = """
            import asyncio, logging, sys, threading, time, nivid
            logging.basicConfig(level="INFO", stream=sys.stdout)
            ids = nivid.open()
            stuck = nivid.from_text(f"servers = '127.0.0.1:{sys.argv[1]}'\\nclient.timeout = '5m'")
            slow, uuid7 = ids.generator("slow"), ids.generator("uuid7")
            def refused():
                try:
                    slow.next(1)
                except nivid.NividError:
                    pass
            def repeat(call):
                while True:
                    call()
            for call in [
                slow.next_int,
                uuid7.next_uuid,
                refused,
                lambda: asyncio.run(slow.take_async(5)),
                lambda: stuck.generator("orders").next(),
                lambda: nivid.open().generator("logs").next(),
            ]:
                threading.Thread(target=repeat, args=[call], daemon=True).start()
            time.sleep(0.2)
        """
        port = str(self.silent_server().getsockname()[1])
        for _ in range(3):
            self.assertIn("INFO:nivid:claimed", self.program(source, port))

    def test_a_child_of_multiprocessing_gives_back_after_its_last_thread(self) -> None:
        source = """
            import multiprocessing, sys, threading, time
            if sys.argv[2] == "early":
                import nivid
            def work():
                import nivid
                global users
                users = nivid.open().generator("users")
                print(users.next(), flush=True)
                threading.Timer(0.1, lambda: print(users.next(), flush=True)).start()
            if __name__ == "__main__":
                child = multiprocessing.get_context(sys.argv[1]).Process(target=work)
                child.start()
                child.join()
        """
        ways = [(way, at) for way in ["fork", "spawn", "forkserver"] for at in ["early", "late"]]
        printed = [id for way in ways for id in self.program(source, *way)]
        self.assertEqual(printed, [str(number) for number in range(1, 13)])
        self.assert_next(13)

    def test_a_forked_child_gives_back_its_own_ranges_and_never_its_parents(self) -> None:
        printed = self.program("""
            import os, sys, nivid
            ids = nivid.open()
            users = ids.generator("users")
            def show():
                print(users.next(), flush=True)
            show()
            for work in [show, lambda: None, ids.close, show]:
                if not os.fork():
                    work()
                    sys.exit()
                assert os.wait()[1] == 0
            show()
        """)
        self.assertEqual(printed, ["1", "1001", "1002", "2"])
