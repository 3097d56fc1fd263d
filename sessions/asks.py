"""A session's open approvals and questions."""

from providers.asks import Answers, Ask
from providers.events import Approval, Decision, Question
from sessions.events import ApprovalResolved, QuestionResolved
from sessions.faults import HostError, invalid
from sessions.journal import Timeline
from sessions.store.store import Store


class Asks:
    """An answer is stored before the agent gets it."""

    def __init__(self, timeline: Timeline, store: Store) -> None:
        self._timeline = timeline
        self._store = store
        self._open: dict[str, Ask] = {}

    @property
    def blocking(self) -> bool:
        return any(ask.respond for ask in self._open.values())

    @property
    def events(self) -> list[Approval | Question]:
        return [ask.event for ask in self._open.values()]

    def add(self, ask: Ask) -> None:
        self._open[ask.id] = ask
        self._timeline.record.info.pending.append(ask.id)
        self._timeline.touch(ask.event)

    def approve(self, approval_id: str, option_id: str | None, decision: Decision | None) -> None:
        if (option_id is None) == (decision is None):
            raise invalid("decision", "Give either `option_id` or `decision`.")
        ask = self._find("approval", approval_id)
        assert isinstance(ask.event, Approval)
        options = ask.event.options
        # The narrowest option of each kind comes first.
        chosen = next(
            (o for o in options if option_id == o.option_id or decision == o.decision), None
        )
        if chosen is None:
            offered = ", ".join(f"{o.option_id} ({o.decision})" for o in options)
            raise invalid("decision" if decision else "option_id", f"The options are: {offered}.")
        with self._timeline.atomically():
            self._close(ApprovalResolved(approval_id, chosen.decision, chosen.option_id), ask.id)
        self._respond(ask, chosen.option_id)

    def answer(self, question_id: str, answers: Answers) -> str | None:
        """Returns the message to send, if that is how the agent takes this answer."""
        ask = self._find("question", question_id)
        assert isinstance(ask.event, Question)
        items = {item.id: item for item in ask.event.questions}
        answers = {name: given for name, given in answers.items() if any(given)}
        for name, given in answers.items():
            if (item := items.get(name)) is None:
                raise invalid("answers", f"The questions' ids are: {', '.join(items)}.")
            labels = [option.label for option in item.options]
            if not (item.free_text or set(given) <= set(labels)):
                raise invalid("answers", f"The options for {name} are: {', '.join(labels)}.")
            if len(given) > 1 and not item.multiple:
                raise invalid("answers", f"{name} takes one answer.")
        shown = {name: given for name, given in answers.items() if not items[name].secret}
        event = QuestionResolved(question_id, "answered" if answers else "skipped", shown)
        with self._timeline.atomically():
            self._close(event, ask.id)
        self._respond(ask, answers)
        lines = (f"{items[name].text} {', '.join(given)}" for name, given in answers.items())
        return None if ask.respond else "\n".join(lines)

    def expire(self, *ask_ids: str) -> None:
        """These, or else all. After a boot, the record lists some that no agent waits for."""
        for ask_id in ask_ids or [*self._timeline.record.info.pending]:
            if ask_id not in self._timeline.record.info.pending:
                continue
            if ask := self._open.get(ask_id):
                is_approval = isinstance(ask.event, Approval)
                self._respond(ask, None)
            else:
                is_approval = self._store.mark(self._timeline.key, "approval", ask_id) is not None
            kind = ApprovalResolved if is_approval else QuestionResolved
            self._close(kind(ask_id, "expired"), ask_id)

    def overtaken(self) -> None:
        """The user sent a message, which is how a question that did not wait gets answered."""
        for ask in [*self._open.values()]:
            if ask.respond is None:
                self.expire(ask.id)

    def _find(self, kind: str, ask_id: str) -> Ask:
        ask = self._open.get(ask_id)
        if ask is not None and ask.event.__struct_config__.tag == kind:
            return ask
        if self._store.mark(self._timeline.key, kind, ask_id) is None:
            raise HostError("not_found", f"There is no such {kind}.", param=f"{kind}_id")
        raise HostError("conflict", f"This {kind} was answered or has expired.", param=f"{kind}_id")

    def _close(self, event: ApprovalResolved | QuestionResolved, ask_id: str) -> None:
        self._timeline.record.info.pending.remove(ask_id)
        self._timeline.touch(event)

    def _respond(self, ask: Ask, response: str | Answers | None) -> None:
        del self._open[ask.id]
        if ask.respond is not None:
            ask.respond(response)
