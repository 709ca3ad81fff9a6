"""A Task's ID is `type#task#name`."""


def file_stem(task_id: str) -> str:
    return "-".join(task_id.split("#")[1:])
