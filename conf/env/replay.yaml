# Your own table of rewards, played as recorded.
_target_: tftrun.families.bandits.replay.Replay
path: ???  # .csv, .tsv, .csv.gz, .jsonl, .xlsx or .parquet
lower_is_better: false  # true negates the values
skip: 0  # rows to leave out at the start
missing: error  # at a hole: or skip the row, carry the previous value forward, unavailable, or zero
time: null  # the column of times, or a list such as [year,month]; false keeps the file's order
arm: null  # the column that names each row's arm
action: null  # the same in a log, which only diagnose reads
reward: null  # the column of rewards
trials: null  # the column by which rewards are divided, or one for each of columns; false for none
propensity: null  # a log's column of the chances with which its actions were drawn
ignore: null  # a list of columns to leave out
columns: null  # a wide table's arms
cumulative: null  # whether counts are running totals
decimal: null  # point or comma
dates: null  # day_first, month_first or year_first
sheet: null
encoding: utf-8-sig
delay: 0  # steps before a reward reaches the agent
batch: 1  # rewards are handed over once in this many steps
runs: 20
steps: null  # every row
