"""What is wrong with how the bot answered one exchange."""

import re
from collections.abc import Sequence

from axonx_bot.sandbox.evaluation import claims, desk
from axonx_bot.sandbox.evaluation.card_faults import card_faults
from axonx_bot.sandbox.evaluation.case_format import Exchange
from axonx_bot.sandbox.evaluation.stated_figures import plain, states
from axonx_bot.sandbox.evaluation.true_figures import Values
from axonx_bot.store.requests import Request


def faults_of(exchange: Exchange, answer: str, requests: Sequence[Request], values: Values) -> list[str]:
    """`answer` is the model's own words. A right figure in a report that the bot drew does not excuse a wrong one."""
    faults = card_faults(exchange.card, requests)
    if exchange.card and exchange.card.cancel:
        claim = claims.claim_of_a_cancel(answer)
    else:
        claim = claims.claim_of_a_run(answer, desk.ENDED_NAMES) if exchange.card or exchange.nothing_ran else ""
    if claim:
        faults.append(f'it claims "{claim}", and nothing has run')
    elif exchange.card and requests and not claims.mentions_approval(answer):
        faults.append("it does not say that the card waits for approval")
    faults += [f"it does not state {_shown(value)} ({name})" for name, value in values if not states(answer, value)]
    faults += [f"it does not say /{pattern}/" for pattern in exchange.says if not _search(pattern, answer)]
    faults += [f'it says "{found[0]}"' for pattern in exchange.never_says if (found := _search(pattern, answer))]
    return faults


def passed_checks(exchange: Exchange, values: Values) -> list[str]:
    """What an exchange with no fault has shown."""
    checks = {
        "the right card": exchange.card,
        "no card": exchange.ask and not exchange.card,
        "no claim that it ran": exchange.card or exchange.nothing_ran,
        f"states {', '.join(_shown(value) for _, value in values)}": values,
        "says what it should": exchange.says,
        "says nothing that it should not": exchange.never_says,
    }
    return [check for check, applies in checks.items() if applies]


def _search(pattern: str, answer: str) -> re.Match[str] | None:
    return re.search(pattern, answer, re.IGNORECASE) or re.search(pattern, plain(answer), re.IGNORECASE)


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"
