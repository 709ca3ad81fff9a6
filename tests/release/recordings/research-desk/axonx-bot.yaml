# A research team's desk. Replace the IDs with your own user groups.
approvals:
  rules:
    - match: {job: submit, arguments: {task_name: "prod-*"}}
      deny: Production runs are started by the scheduler.
    - match: {job: submit, arguments: {task: "train*"}}
      approvers: [S0RISK0001]
      allow_self: false

routes:
  data:
    examples: ["yesterday's prices are missing", "the adjustment factors look wrong for 600000.SH"]
    prompt: You look after market data. Follow the runbook, and name the file that you took each step from.
    knowledge: runbooks/data
    job_tools: [list_entries, preview_file, list_task_statuses, status, read_task_log]
    escalate_to: S0DATA0001
  failures:
    examples: ["why did my training run fail?", "the ETL died overnight"]
    prompt: Find the cause of the failure in the Task's status and log before you suggest a fix.
    knowledge: runbooks/failures
    job_tools: [list_task_statuses, status, read_task_log, get_task_graph, get_task_context]
  experiments:
    examples: ["backtest the new model on the last 120 days", "cancel my training run"]
    prompt: You run experiments. Read a Task's definition first, and change one thing at a time.
  other:
    examples: ["thanks", "what can you do?"]
    job_tools: []
    default: true
