"""What the model is told of AxonX's default Jobs.

AxonX's own words suit a reader who knows that a definition, a Task ID and a run are three things. Every byte here is
in every request.
"""

JOBS = {
    "list_entries": "List one workspace folder. A Task's files are in TASK_TYPE/TASK_ID/.",
    "preview_file": "Read a workspace file: text, JSON, or a table's rows. Not for Slack attachments.",
    "list_task_ids": "List the IDs of Tasks that have been run. For their states, use list_task_statuses.",
    "list_task_statuses": "List running and finished Tasks with their states.",
    "status": "One Task's state, inputs, results and error.",
    "read_task_log": "Read one Task's log, by default its end.",
    "get_task_graph": "The Tasks that one Task took data from, and those that use it.",
    "get_task_context": "One Task's state, file paths and related Tasks.",
    "list_installed_task_definitions": "List the kinds of Task that can be submitted. Not their runs.",
    "get_task_definition": "The inputs that one kind of Task takes. Read it before submit.",
    "list_machines": "List the other machines' addresses, and whether each is up.",
    "machine_status": "One machine's CPU, memory and GPU. Not a Task's state.",
    "submit": "Start one new Task.",
    "cancel": "Stop a queued or running Task.",
}
ARGUMENTS = {
    "task_id": "Whole ID, as type#task#name.",
    "task": "A name from list_installed_task_definitions, not an ID.",
    "run_id": "From status. Usually omit.",
    "task_type": "The part of an ID before the first #.",
    "include_schemas": "false gives a much shorter list.",
}
