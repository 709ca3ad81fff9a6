# Questions about results
step.query_tables: ["Querying a Task's tables", "正在查询任务的数据表"]
step.find_runs: ["Looking for runs", "正在查找运行记录"]
query.all: ["Query result. Rows: {total:,}.", "查询结果，共 {total:,} 行。"]
query.first: ["Query result: the first {shown:,} of {total:,} rows.", "查询结果：共 {total:,} 行，仅显示前 {shown:,} 行。"]
query.first_of_more:
  - "Query result: the first {shown:,} of over {total:,} rows."
  - "查询结果：超过 {total:,} 行，仅显示前 {shown:,} 行。"
query.columns: ["Only the first {shown} of {total} columns fit.", "共 {total} 列，仅显示前 {shown} 列。"]
