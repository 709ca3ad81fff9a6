killed_at: 1798281632
settings:
  approvals:
    rules:
    - match:
        arguments:
          comment: two*
      approvers:
      - UBOB
      - UCAROL
      required: 2
    - match:
        arguments:
          comment: brief
      expires_after: 3s
  agent:
    tools:
    - Bash
    job_tools:
    - status
    - submit
    - cancel
    - delete_tasks
messages:
  ended: '1798281567.486375'
  done: '1798281567.694181'
  skipped: '1798281567.778138'
  failed: '1798281567.874524'
  unknown: '1798281567.960661'
  rejected: '1798281568.037348'
  unexplained: '1798281568.107553'
  withdrawn: '1798281568.181256'
  expired: '1798281568.255968'
  job_done: '1798281568.285862'
  tasks: '1798281617.134526'
  running: '1798281617.434171'
  cancel: '1798281617.513788'
  cancel_done: '1798281617.593845'
  erases: '1798281617.790955'
  watched: '1798281621.728103'
  open: '1798281621.777066'
  pending: '1798281621.895209'
  long: '1798281621.980089'
  voted: '1798281622.061243'
  edited: '1798281622.134440'
  job: '1798281622.168684'
  in_flight: '1798281622.359080'
  approved: '1798281622.698434'
  sending: '1798281622.785482'
  unconfirmed: '1798281622.861706'
  job_sending: '1798281622.887152'
  unsent: '1798281622.930427'
  unsent_notice: '1798281623.065159'
  talk: '1798281623.124319'
  guest: '1798281623.486717'
  unsent_card: '1798281623.487202'
  lost_card: '1798281623.673578'
  held: '1798281624.139944'
  tool_done: '1798281624.225901'
  tool: '1798281624.481479'
button_values:
  before_edit: 17:1:da979ef732811e1e
runs:
  watched: 078c674448fa476b9af95d1a21f34ea2
  stopped: 821c5681dd264b80a96daa629fab94cf
  done: 9fadf605aa9a4098b60e4c791eb8098a
  running: 75bd2cb5209f4f8bbbdefada3a2cea77
  sending: 9beb69337aed4f4c8106c01070cf7a9c
