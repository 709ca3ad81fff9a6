# IT 服务台。请把 S0HELPDESK 换成你们自己的用户组 ID。
axonx_config: axonx.yaml

approvals:
  approvers: [S0HELPDESK]
  allow_self: false
  expires_after: 4h
  rules:
    - match: {job: submit, arguments: {task: reset_password, account: ["admin*", "root", "*-admin"]}}
      deny: 管理员账号的密码必须本人到服务台当面重置。
    - match: {job: submit, arguments: {task: reset_password}}
    - match: {job: "*"}
      deny: 服务台只能申请重置密码。

routes:
  网络:
    examples: [VPN 连不上, 会议室的 Wi-Fi 很慢]
    knowledge: runbooks/网络
    job_tools: []
    escalate_to: S0HELPDESK
  账号:
    examples: [我忘记密码了, 账号被锁定了]
    prompt: 需要重置密码时，先问清账号名，再提交 reset_password 任务。
    knowledge: runbooks/账号
    escalate_to: S0HELPDESK
  软件:
    examples: [怎么安装 Python, Office 提示未激活]
    knowledge: runbooks/软件
    job_tools: []
    escalate_to: S0HELPDESK
  硬件:
    examples: [显示器不亮, 打印机卡纸了]
    knowledge: runbooks/硬件
    job_tools: []
    escalate_to: S0HELPDESK
  其他:
    examples: [谢谢, 食堂几点开门]
    job_tools: []
    default: true
