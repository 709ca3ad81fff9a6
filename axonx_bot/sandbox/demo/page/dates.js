// Fills in the format of Slack's <!date^…> token, on the reader's own clock.

const DAY_MS = 86_400_000;
const DATES = {
  date: { dateStyle: "long" },
  date_short: { dateStyle: "medium" },
  date_long: { dateStyle: "full" },
};
const TIMES = { time: { timeStyle: "short" }, time_secs: { timeStyle: "medium" } };
const NEAR_DAYS = { "-1": "yesterday", 0: "today", 1: "tomorrow" };

export function formatDate(seconds, format) {
  const date = new Date(seconds * 1000);
  const midnight = (day) => new Date(day).setHours(0, 0, 0, 0);
  const near = NEAR_DAYS[Math.round((midnight(date) - midnight(Date.now())) / DAY_MS)];
  return format.replace(/\{(\w+?)(_pretty)?\}/g, (token, name, pretty) => {
    if (pretty && near) return near;
    // Swedish dates are written as YYYY-MM-DD.
    if (name === "date_num") return date.toLocaleDateString("sv");
    const style = DATES[name] ?? TIMES[name];
    return style ? date.toLocaleString([], style) : token;
  });
}
