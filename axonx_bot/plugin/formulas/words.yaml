# Where a formula is wrong
formula.at: ["At character {position}, “{text}”: ", "第 {position} 个字符“{text}”处："]
formula.at_end: ["At character {position}, the end: ", "第 {position} 个字符（末尾）处："]

# What is wrong there
formula.too_long: ["a formula has at most {limit} characters. Shorten it.", "公式最多 {limit} 个字符，请缩短。"]
formula.too_large: ["a formula has at most {limit} operators. Simplify it.", "公式最多 {limit} 个算子，请简化。"]
formula.too_deep: ["a formula nests at most {limit} deep. Simplify it.", "公式最多嵌套 {limit} 层，请简化。"]
formula.needs_value:
  - "a value is needed here, such as $close, 20 or Mean($close, 20)."
  - "这里需要一个值，例如 $close、20 或 Mean($close, 20)。"
formula.needs_operator:
  - "join values with one of + - * / ** > >= < <= == != & |."
  - "请用 + - * / ** > >= < <= == != & | 之一连接各个值。"
formula.one_formula:
  - "this input takes one formula. To try several, sweep it in a plan."
  - "这个输入只接受一个公式。要尝试多个公式，请在计划中扫描它。"
formula.unclosed: ["this bracket is never closed. Add a ).", "这个括号没有闭合，请补上 )。"]
formula.unopened: ["this bracket closes nothing. Remove it.", "这个括号没有对应的左括号，请删除。"]
formula.chained: ["compare two values at a time, as in (a < b) & (b < c).", "每次只能比较两个值，例如 (a < b) & (b < c)。"]
formula.bare_field: ["a field starts with $, as in ${name}.", "字段以 $ 开头，例如 ${name}。"]
formula.no_field:
  - "this gives every stock the same score. Use a field, such as $close."
  - "这会给每只股票相同的分数。请使用字段，例如 $close。"
formula.unknown_field: ["the prices have no such field. They have {names}.", "行情中没有这个字段。现有字段：{names}。"]
formula.unknown_operator: ["there is no such operator. There are {names}.", "没有这个算子。可用的算子：{names}。"]
formula.near_operator: ["there is no such operator. Did you mean {usage}?", "没有这个算子。是否想用 {usage}？"]
formula.usage: ["write it as {usage}.", "应写作 {usage}。"]
formula.huge_number: ["this number is too large. Use a smaller one.", "这个数太大了，请用小一些的数。"]
formula.future:
  - "a negative window would read the future. Days count backwards, so Ref($close, 1) is yesterday's close."
  - "负的窗口会读取未来数据。天数是向过去数的，Ref($close, 1) 就是昨天的收盘价。"
formula.computed:
  - "{parameter} of {usage} cannot be computed. Write a plain number."
  - "{usage} 中的 {parameter} 不能是算式，请直接写数字。"
formula.window:
  - "N of {usage} is a whole number of days from {least} to {most}."
  - "{usage} 中的 N 是 {least} 到 {most} 之间的整数天数。"
formula.share: ["q of {usage} lies between 0 and 1, such as 0.8.", "{usage} 中的 q 介于 0 和 1 之间，例如 0.8。"]
