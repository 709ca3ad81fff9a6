"""A thread's other sessions: those that `agent_chat` began, and those that were replaced. `forget` deletes them too."""

from dataclasses import dataclass

from axonx_bot.store.table import Table


@dataclass(frozen=True)
class OtherSession:
    thread_id: int
    session_id: str


class OtherSessions(Table[OtherSession]):
    name = "other_sessions"

    def add(self, thread_id: int, session_id: str) -> None:
        self._insert("DO NOTHING", thread_id=thread_id, session_id=session_id)

    def of_thread(self, thread_id: int) -> list[str]:
        return [row.session_id for row in self._select("thread_id = ?", thread_id)]

    def remove_thread(self, thread_id: int) -> None:
        self._execute("DELETE FROM other_sessions WHERE thread_id = ?", thread_id)
