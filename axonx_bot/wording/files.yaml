# Attachments
file.title: ["I could not read all that you attached.", "有些附件没能完整读取。"]
file.cut: ["it is long, so I read only its start and its end.", "内容较长，只读取了开头和结尾。"]
file.too_large: ["skipped, because it is over {megabytes} MB.", "已跳过，超过 {megabytes} MB。"]
file.too_many:
  - "skipped, because I read at most {files} files at a time."
  - "已跳过，每次最多读取 {files} 个文件。"
file.not_text:
  - "skipped, because it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image."
  - "已跳过，既不是 UTF-8 文本，也不是 PNG、JPEG、GIF 或 WebP 图片。"
file.bad_image: ["skipped, because the image is damaged or too large to open.", "已跳过，图片已损坏或尺寸过大。"]
file.external: ["skipped, because it is not stored in Slack.", "已跳过，文件不在 Slack 上。"]
file.unavailable:
  - "skipped, because Slack would not hand it over. The app may lack files:read."
  - "已跳过，Slack 没有提供该文件，应用可能缺少 files:read 权限。"
