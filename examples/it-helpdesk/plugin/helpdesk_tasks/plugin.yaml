tasks:
  reset_password: "helpdesk_tasks.reset_password:ResetPassword"
