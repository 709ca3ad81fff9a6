delivery.as_file:
  - "That answer is too long for messages, so all of it follows as a file."
  - "回答太长，消息里放不下，完整内容见随后的文件。"
delivery.file_refused:
  - "Slack would not take the file `{name}`, so it is missing here. Whoever runs the bot can look up this reason:"
  - "Slack 没有接收文件 `{name}`，所以这里看不到它。管理员可以按下面的原因排查："
delivery.message_refused:
  - "Slack would not take one of my cards or notices, so it is missing or out of date. Whoever runs the bot can look up this reason:"
  - "Slack 没有接收我的一张卡片或通知，所以它缺失或已过时。管理员可以按下面的原因排查："
