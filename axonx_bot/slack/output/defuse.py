"""Makes the model's Markdown unable to ping anyone or load an image.

A zero-width space breaks each trigger. An entity would too, but Slack may show it as typed inside a code fence.
"""

import re

from axonx_bot.redact import Redactor
from axonx_bot.text import well_formed

_TRIGGER = re.compile(
    r"(<|&lt;|&#0*60;|&#x0*3c;)(?=\\?[@!#&]|img\b)|(@)(?=here|channel|everyone)|(!)(?=\[)", re.IGNORECASE
)
# What could become a trigger, or a token, once the next delta arrives.
_UNFINISHED = re.compile(r"(?:<[\\img]{0,3}|@[a-z]{0,7}|!|&[#\w]{0,8};?\\?|\b(?:xox|xapp|sk-)[\w-]*)\Z", re.IGNORECASE)


def defuse(text: str, redactor: Redactor, *, is_whole: bool) -> str:
    if not is_whole:
        text = redactor.settled(text)
        if unfinished := _UNFINISHED.search(text, max(len(text) - 300, 0)):
            text = text[: unfinished.start()]
    return _TRIGGER.sub("\\g<0>\u200b", redactor.prose(well_formed(text)))
