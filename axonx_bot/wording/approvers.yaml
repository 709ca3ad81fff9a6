# Copies of a card, and reminders
notify.open: ["Open the thread", "打开话题"]
notify.from_direct: ["Asked for in a direct message.", "此请求在私信中提出。"]
notify.reminder: ["⏰ Request {number} still waits for your decision, and lapses soon.", "⏰ 请求 {number} 仍在等你决定，即将过期。"]
notify.too_many:
  - "Request {number} has more than {limit} approvers, so they got no copy of this card."
  - "请求 {number} 的审批人超过 {limit} 人，因此没有给他们发送卡片副本。"
button.more: ["Show the {count} older ones", "查看更早的 {count} 项"]
home.newest: ["Back to the newest", "回到最新"]
