# Attachments
file.title: ["I could not read all that you attached.", "有些附件没能完整读取。"]
file.title_unsure: ["I may have misread what you attached.", "附件可能读取有误。"]
file.cut: ["it is long, so I read only its start and its end.", "内容较长，只读取了开头和结尾。"]
file.too_large: ["skipped, because it is over {megabytes} MB.", "已跳过，超过 {megabytes} MB。"]
file.too_long: ["not read, because it is over {readable} MB and is not a table.", "未读取，超过 {readable} MB 且不是表格。"]
file.still_input: ["A Task can still take it as an input.", "仍可作为任务的输入。"]
file.no_room: ["skipped, because the bot's disk has no room for it.", "已跳过，机器人的磁盘空间不足。"]
file.too_many:
  - "skipped, because I read at most {files} files at a time."
  - "已跳过，每次最多读取 {files} 个文件。"
file.not_text:
  - "skipped, because it is not text, xlsx, Parquet, PDF, or a PNG, JPEG, GIF or WebP image."
  - "已跳过，不是文本、xlsx、Parquet、PDF，也不是 PNG、JPEG、GIF 或 WebP 图片。"
file.only_start: ["it is long, so I read only its start.", "内容较长，只读取了开头。"]
file.damaged: ["skipped, because it is damaged or cannot be opened.", "已跳过，文件已损坏或无法打开。"]
file.too_slow:
  - "skipped, because reading it took over {seconds} seconds. Send only the part that matters, or a table as CSV."
  - "已跳过，读取超过 {seconds} 秒。请只发送需要的部分，表格可另存为 CSV。"
file.out_of_memory:
  - "skipped, because opening it needs over {memory} MB of memory. Send only the part that matters, or a table as CSV."
  - "已跳过，打开它需要超过 {memory} MB 内存。请只发送需要的部分，表格可另存为 CSV。"
file.locked: ["skipped, because it needs a password.", "已跳过，文件需要密码。"]
file.no_text:
  - "skipped, because the PDF holds no text. If it is a scan, send its pages as images."
  - "已跳过，PDF 里没有文字。如果是扫描件，请以图片形式发送。"
file.no_cells: ["skipped, because the workbook's cells are all empty.", "已跳过，工作簿的单元格都是空的。"]
file.uncalculated:
  - "I read its formulas, because it lacks their current results. Save it in a spreadsheet program to add them."
  - "文件里没有公式的最新结果，所以读到的是公式本身。用电子表格软件打开并保存后即有结果。"
file.guessed:
  - "I had to guess its encoding, {encoding}, so some characters may be wrong. Save it as UTF-8 to be sure."
  - "编码是猜测的（{encoding}），部分字符可能有误。另存为 UTF-8 即可避免。"
file.bad_image: ["skipped, because the image is damaged or too large to open.", "已跳过，图片已损坏或尺寸过大。"]
file.external: ["skipped, because it is not stored in Slack.", "已跳过，文件不在 Slack 上。"]
file.unavailable:
  - "skipped, because Slack would not hand it over. It may have been deleted, or the app may lack files:read."
  - "已跳过，Slack 没有提供该文件，可能已被删除，或应用缺少 files:read 权限。"

# Attachments as a Task's inputs
attachment.which: ["file {number} of {count} with this name", "{count} 个同名文件中的第 {number} 个"]
attachment.not_here:
  - "{name} is no file of this thread, and a Task takes none from elsewhere. {known}"
  - "{name} 不是本话题里的文件，任务不能使用别处的文件。{known}"
attachment.known: ["This thread has {names}.", "本话题里有 {names}。"]
attachment.none_known: ["Attach it in a reply here.", "请在本话题里回复并附上该文件。"]
attachment.ambiguous:
  - "{name} fits several files of one message. Choose one of {names}."
  - "同一条消息里有多个文件叫 {name}，请从 {names} 中选择一个。"
attachment.no_thread:
  - "An attachment is a file of a thread, and there is no thread here. Attach it to a message that mentions me."
  - "附件必须属于某个话题，而这里没有话题。请在提及我的消息里附上该文件。"
attachment.by_path:
  - "That path is the copy of a thread's attachment. Attach the file in this thread, and name it as attachment:NAME."
  - "该路径是某个话题附件的副本。请在本话题里附上文件，并写作 attachment:文件名。"
attachment.too_many: ["One request takes at most {limit} attachments.", "一个请求最多使用 {limit} 个附件。"]
attachment.not_taken: ["The file {name} was {reason}", "文件 {name} {reason}"]
attachment.not_visible:
  - "It needs a file that was attached where not everyone here can see it. Ask there, or attach the file here."
  - "所需文件附在别处，这里并非所有人都能看到。请在原处提出，或在这里附上该文件。"
attachment.gone:
  - "I no longer have the bytes of {name} that the card showed. Attach the file again, and ask for a new run."
  - "卡片上显示的 {name} 已不再保存。请重新附上该文件并再次提出请求。"
attachment.no_way:
  - "I cannot send a file to {machine}. AxonX passes on no files, so the `targets` of the bot's own `axonx_config` must list that machine with its token."
  - "无法向 {machine} 发送文件。AxonX 不转发文件，因此机器人自己的 `axonx_config` 必须在 `targets` 里列出该机器及其令牌。"
attachment.refused: ["AxonX would not take {name}: {error}", "AxonX 拒绝接收 {name}：{error}"]
attachment.over_machines_limit:
  - "it is over the size that the machine, or a gateway before it, allows."
  - "文件超过了该机器或其网关允许的大小。"
attachment.other_size: ["Not all of {name} arrived in AxonX.", "{name} 没有完整到达 AxonX。"]
attachment.forgotten: ["Its attachments were deleted by `forget`.", "其附件已被 `忘记` 删除。"]
attachment.deleted:
  - "The attachments that I kept are deleted too, and their copies in AxonX follow."
  - "我保存的附件也已删除，AxonX 里的副本随后删除。"
attachment.still_needed:
  - "Request {number} is approved and still needs its attachments, so they go when it ends."
  - "请求 {number} 已获批准且仍需要其附件，附件将在它结束后删除。"
attachment.held_elsewhere:
  - "An attachment stays, because a request in another thread, or something that was saved, uses the same file."
  - "有附件仍被保留，因为其他话题的请求或已保存的内容使用了同一个文件。"
