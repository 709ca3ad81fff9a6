"""What a second copy of a message changes: an edit, or a twin event that holds more than the first."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from axonx_bot.store import Store
from axonx_bot.store.inbox import Addressee, Item, ItemState, Message
from axonx_bot.store.threads import Thread


def apply_edit(store: Store, thread: Thread, versions: Sequence[Item], message: Message) -> bool:
    """Whether it is an edit that was not known, and is kept. Only one that adds the mention will start a turn."""
    item = versions[-1]
    turn = store.turns.open_in(thread.id)
    is_held_up = turn and turn.id == item.turn_id and not turn.attempts  # as while AxonX is down
    is_unheard = item.state is not ItemState.DONE or is_held_up
    newer_by = Decimal(message.edited_ts) - Decimal(item.edited_ts)
    if newer_by <= 0:
        fuller = replace(message, text=max(item.text, message.text, key=len), files=item.files or message.files)
        if not newer_by and is_unheard and (fuller.text, fuller.files) != (item.text, item.files):
            store.inbox.revise(item.id, fuller)
        return False
    adds_mention = message.addressee is Addressee.BOT and all(old.addressee is not Addressee.BOT for old in versions)
    was_heard = item.turn_id is not None and Decimal(message.ts) > Decimal(thread.read_after_ts)
    with store.write(durable=True):
        if is_unheard and not (adds_mention and item.state is ItemState.DONE):
            store.inbox.revise(item.id, message)
            if adds_mention:
                store.inbox.address_to_bot(item)
        elif adds_mention:
            store.inbox.add_edit(thread.id, message)
        elif was_heard and (message.text, message.files) != (item.text, item.files):
            unread = tuple(file for file in message.files if file not in item.files)
            store.inbox.add_edit(thread.id, replace(message, addressee=Addressee.SOMEONE_ELSE, files=unread))
        else:
            return False
        store.threads.mark_active(thread.id)
    return True
