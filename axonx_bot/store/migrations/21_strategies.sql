CREATE TABLE strategies (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, folded_name TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
    saved_at REAL NOT NULL, run_key TEXT NOT NULL, backtest_key TEXT NOT NULL, run TEXT NOT NULL,
    backtest TEXT NOT NULL, recipe TEXT NOT NULL, summary TEXT NOT NULL
);
CREATE INDEX strategies_of_run ON strategies (run_key);
CREATE INDEX strategies_of_backtest ON strategies (backtest_key);
CREATE TABLE strategy_results (
    id INTEGER PRIMARY KEY REFERENCES strategies, alphas BLOB NOT NULL, status TEXT NOT NULL, daily BLOB NOT NULL
);
