"""Calls that have to wait, in a thread and under asyncio."""

import asyncio
import contextlib
import signal
import subprocess
import sys
import threading

import nivid
from support import PATIENCE, OnAStore


class Waiting(OnAStore):
    def setUp(self) -> None:
        super().setUp()
        self.server = self.silent_server()
        # Longer than the tests' patience.
        self.stuck = f"servers = '127.0.0.1:{self.server.getsockname()[1]}'\nclient.timeout = '5m'"

    def test_a_full_tick_is_waited_out(self) -> None:
        slow = self.ids.generator("slow")
        taken = [slow.next_int() for _ in range(20)] + [int(slow.next()) for _ in range(20)]
        self.assertEqual(taken, sorted(set(taken)))

    def test_ctrl_c_ends_a_wait_and_other_threads_run_meanwhile(self) -> None:
        source = f"""if True:
            import nivid, signal, sys, threading
            signal.signal(signal.SIGINT, signal.default_int_handler)
            ids = nivid.from_text({self.stuck!r})
            threading.Thread(target=lambda: print(input(), flush=True)).start()
            try:
                ids.generator("orders").next_int()
            except KeyboardInterrupt:
                print("interrupted")
        """
        pipe = subprocess.PIPE
        with subprocess.Popen([sys.executable, "-c", source], stdin=pipe, stdout=pipe) as child:
            assert child.stdin and child.stdout
            watchdog = threading.Timer(PATIENCE, child.kill)
            watchdog.start()
            self.addCleanup(watchdog.cancel)
            with self.server.accept()[0]:
                child.stdin.write(b"running\n")
                child.stdin.flush()
                self.assertEqual(child.stdout.readline(), b"running\n")
                child.send_signal(signal.SIGINT)
                self.assertEqual(child.stdout.read(), b"interrupted\n")
        self.assertEqual(child.returncode, 0)

    def test_a_handler_gets_past_the_call_that_its_signal_has_interrupted(self) -> None:
        printed = self.program("""
            import nivid, signal, socket, threading
            store = socket.create_server(("127.0.0.1", 0))
            ids = nivid.open(store=f"redis://127.0.0.1:{store.getsockname()[1]}")
            def interrupt():
                with store, store.accept()[0]:
                    signal.raise_signal(signal.SIGTERM)
                    is_handled.wait()
            def close(*_):
                is_handled.set()
                print(ids.close())
            is_handled = threading.Event()
            signal.signal(signal.SIGTERM, close)
            threading.Thread(target=interrupt).start()
            try:
                ids.generator("users")
            except nivid.NividError as error:
                print(error.kind)
        """)
        self.assertEqual(printed, ["None", "store-unavailable"])

    def test_a_server_that_never_answers_gives_an_error_to_retry(self) -> None:
        with self.fails("server-unavailable", "127.0.0.1"):
            nivid.from_text(self.stuck.replace("5m", "200ms")).generator("orders").next()
        self.assertIsInstance(self.error.retry_after, float)

    def test_the_loop_runs_while_calls_wait_and_they_can_be_cancelled(self) -> None:
        async def stuck(ids: nivid.Nivid) -> int:
            return await (await ids.generator_async("orders")).next_int_async()

        async def main() -> None:
            async with nivid.from_text(self.stuck) as ids:
                tasks = [asyncio.create_task(stuck(ids)) for _ in range(200)]
                with (await asyncio.to_thread(self.server.accept))[0]:
                    self.assertFalse(any(task.done() for task in tasks))
                    for task in tasks:
                        task.cancel()
                    await asyncio.wait(tasks)
                self.assertTrue(all(task.cancelled() for task in tasks))

        asyncio.run(asyncio.wait_for(main(), PATIENCE))

    def test_every_async_call_gives_what_its_twin_does(self) -> None:
        async def main() -> None:
            tenants = await self.ids.generator_async("tenants")
            self.assertIs(tenants, self.ids.generator("tenants"))
            self.assertEqual(await tenants.next_int_async(key=7), 1)
            self.assertEqual(await tenants.next_async("7"), "2")
            self.assertEqual(await tenants.take_ints_async(2, 7), [3, 4])
            self.assertEqual(await tenants.take_async(2, 7), ["5", "6"])
            self.assertEqual((await self.ids.generator("uuid7").next_uuid_async()).version, 7)
            public = self.ids.public_ids("users")
            self.assertEqual(await public.encode_async(5), public.encode(5))
            self.assertEqual(await public.decode_async(public.encode(5)), 5)
            await self.ids.close_async()
            with self.fails("closed"):
                await tenants.next_async(7)

        asyncio.run(asyncio.wait_for(main(), PATIENCE))

    def test_tasks_on_two_loops_wait_for_ticks_and_a_cancelled_one_stops_nobody(self) -> None:
        slow, taken = self.ids.generator("slow"), list[int]()

        async def main() -> None:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(slow.take_async(1_000_000), 0.01)
            calls = asyncio.gather(*(slow.next_int_async() for _ in range(50)))
            taken.extend(await asyncio.wait_for(calls, PATIENCE))

        other = threading.Thread(target=asyncio.run, args=[main()])
        other.start()
        asyncio.run(main())
        other.join()
        self.assertEqual(len(set(taken)), 100)

    def test_a_blocking_call_on_the_loop_gets_past_a_suspended_one(self) -> None:
        printed = self.program("""
            import asyncio, nivid
            async def main():
                ids = nivid.open()
                opening = asyncio.create_task(ids.generator_async("users"))
                await asyncio.sleep(0)
                print(ids.generator("users").next(), (await opening).next())
            asyncio.run(main())
        """)
        self.assertEqual(printed, ["1", "2"])
