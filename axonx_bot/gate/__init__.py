"""The gate is the one way from asking to running: it applies the policy, takes the votes and sends each step once."""

from typing import Any

from axonx_bot.actions import Preparer
from axonx_bot.gate.access import Access, Directory
from axonx_bot.gate.approver_notices import ApproverNotices
from axonx_bot.gate.attachments import Attachments, SlackFiles
from axonx_bot.gate.cards import Cards, MessageLink
from axonx_bot.gate.decisions import Decisions
from axonx_bot.gate.executor import Executor
from axonx_bot.gate.grants import Grants
from axonx_bot.gate.kept_files import KeptFiles
from axonx_bot.gate.kinds import Kinds
from axonx_bot.gate.one_action import OneAction
from axonx_bot.gate.policy import Policy
from axonx_bot.gate.requests import RequestMaker
from axonx_bot.gate.tool_approval import ToolApproval
from axonx_bot.gate.transitions import Transitions
from axonx_bot.gate.uploader import Uploader
from axonx_bot.settings import Settings
from axonx_bot.store import Store
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.workers import Lanes


class Gate:
    """Holds the parts of the gate that others may use. None of them sends a step that people have not approved."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        preparer: Preparer,
        directory: Directory,
        link: MessageLink,
        files: SlackFiles,
        redactor: Redactor,
    ) -> None:
        file, targets, resources = settings.file, settings.axonx.targets, preparer.resources
        words = resources.words
        self.preparer = preparer
        self.kinds = kinds = Kinds(store, words)
        kinds.add(OneAction(redactor, words))
        self.access = access = Access(file.access, directory)
        self.policy = policy = Policy(file, access, kinds.judged)
        transitions = Transitions(store, kinds, words)
        self.attachments = attachments = Attachments(store, resources, files, settings.scratch_folder, targets)
        self.kept_files = KeptFiles(store, transitions, kinds, resources, file.keep_text_for)
        uploader = Uploader(store, resources, targets)
        self.maker = maker = RequestMaker(
            store, transitions, kinds, preparer, attachments, policy, words, file.approvals
        )
        self.cards = Cards(store, kinds, policy, link, words)
        self.decisions = Decisions(store, transitions, kinds, self.cards, policy, access, redactor, words)
        self.grants = Grants(store, transitions, kinds, policy, access, words)
        self.executor = executor = Executor(store, transitions, kinds, preparer, uploader, policy, redactor, words)
        self.tool_approval = ToolApproval(store, transitions, kinds, maker, executor, words)
        notices = ApproverNotices(store, policy, link, words, file.approvals.notify)
        self.workers: list[Lanes[Any]] = [executor.lanes, executor.obsolete_lanes, notices.lanes]
        self.workers += [self.kept_files.lanes, uploader.lanes]
