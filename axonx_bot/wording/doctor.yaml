# What `doctor --channel` posts, and removes again
doctor.root:
  - "axonx-bot doctor is checking this channel. All in this thread is a sample, and will be removed in a moment."
  - "axonx-bot doctor 正在检查此频道。此话题中的内容均为示例，稍后会自动删除。"
doctor.step: ["A sample step", "示例步骤"]
doctor.table: ["A sample table", "示例表格"]
doctor.cell: ["Net return", "净收益"]
doctor.line:
  - "This is sample text, which shows whether a long answer arrives whole. It is no research result, and will be removed."
  - "这是一段示例文字，用来检查较长的回答能否完整送达。它不是研究结果，也不构成任何投资建议，检查结束之后就会被自动删除。"
