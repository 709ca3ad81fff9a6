# A turn that reached a limit
turn.request_cap:
  - "I stopped because this turn took too many steps (turns.max_requests). Tell me to go on, or ask for a smaller part."
  - "本轮步骤过多（turns.max_requests），已停止。可以让我继续，或把问题拆小。"
turn.context_full:
  - "I stopped because I had read all that I can hold at once (context.max_tokens). Tell me to go on, or ask for a smaller part."
  - "本轮读取的内容已达上限（context.max_tokens），已停止。可以让我继续，或把问题拆小。"
turn.too_long:
  - "The message, with its files, is too long for the model."
  - "这条消息连同附件对模型来说太长了。"

# What the model's API would not take
turn.refused:
  - "The model returned an error for that message, or for something that I read for it, so I took it out of our conversation. The thread can go on."
  - "模型拒绝了这条消息或我为它读取的内容，我已把它从对话中移除。本话题可以继续。"
turn.without_images:
  - "The model would not take the image, so I left it out. Paste what it shows as text if you need me to read it."
  - "模型不接受图片，我已将其略去。如需我阅读，请把图中内容以文字发来。"
turn.message_alone:
  - "The model would not take something that came with your message, so I left out all files, quotations and earlier messages that were new to it."
  - "模型不接受随消息附带的某些内容，我已略去它尚未读过的文件、引用和先前消息。"

control.forget_later:
  - "I have deleted this thread's session and the text that I stored. Another program, such as a backup, is reading the database, so traces stay in its files until that ends; I will then wipe them. The audit trail and running Tasks stay."
  - "已删除本话题的会话和我保存的文字。另一个程序（如备份）正在读取数据库，残留内容会留在数据库文件中，待其结束后我会清除。审计记录和运行中的任务保持不变。"
