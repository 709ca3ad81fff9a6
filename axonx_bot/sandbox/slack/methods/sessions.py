"""A thread's status and title."""

from ..wire import ApiError, Json, units
from ..workspace import Workspace

STATUSES = ("processing", "active", "suspended", "closed")
_TITLE_LIMIT = 200


def set_status(slack: Workspace, args: Json) -> Json:
    key = _key(slack, args)
    if args.get("status") not in STATUSES or units(args.get("title", "")) > _TITLE_LIMIT:
        raise ApiError("invalid_arguments", "unknown status, or a title over 200")
    if "initiator_user_id" in args:
        slack.find_user(args["initiator_user_id"])
    session = slack.set_status(key, args["status"], args.get("title"))
    return {"status": session.status, "agent_status": session.status, "title": session.title}


def rename(slack: Workspace, args: Json) -> Json:
    key = _key(slack, args)
    if not 1 <= units(args.get("title", "")) <= _TITLE_LIMIT:
        raise ApiError("invalid_arguments", "a title is 1 to 200 long")
    if key not in slack.sessions:
        raise ApiError("session_not_found")
    slack.sessions[key].title = args["title"]
    return {"title": args["title"]}


def _key(slack: Workspace, args: Json) -> tuple[str, str]:
    channel = slack.find_channel(args.get("channel_id"))
    if not args.get("thread_ts"):
        raise ApiError("thread_ts_required")
    return channel.id, args["thread_ts"]
