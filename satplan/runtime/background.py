"""Work that cannot yield or pause, in a thread for which the rest of its process waits."""

import threading
from collections.abc import Callable
from typing import ClassVar


class Background(threading.Thread):
    """It starts at once, and stops the one before it. So a process never runs two."""

    _latest: ClassVar[list["Background"]] = []

    def __init__(self, ask_to_stop: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._ask_to_stop = ask_to_stop
        self.is_stopped = False
        self.interrupt()
        self.start()
        self._latest.append(self)

    def stop(self) -> None:
        while self.is_alive() and self is not threading.current_thread():
            self.is_stopped = True
            self._ask_to_stop()
            self.join(0.01)

    @classmethod
    def is_running(cls) -> bool:
        return any(thread.is_alive() for thread in cls._latest)

    @classmethod
    def interrupt(cls) -> None:
        while cls._latest:
            cls._latest.pop().stop()
