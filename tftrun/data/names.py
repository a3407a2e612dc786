"""The vocabulary of column names. A name only proposes a role, which the content must confirm."""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


CYCLES = {"quarter": 4, "month": 12, "week": 53, "day": 31, "hour": 24, "minute": 60}
"""The parts of a date that start again, each with its highest value."""
CALENDAR = _set("year weekday dow dayofweek weekend").union(CYCLES)
TIME = CALENDAR | _set(
    "time timestamp datetime date ts epoch unix unixtime at t step timestep round period "
    "iteration episode tick"
)
WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)(?i:s|r|rs|day|sday|nesday|rsday|urday)?"
INDEX = _set("index idx row id unnamed")

ACTION = _set("action decision choice chosen")
ARM = ACTION | _set("arm variant variation treatment option variable")
SUBJECT = _set(
    "group bucket condition version campaign ad creative banner item product symbol ticker "
    "strategy policy model series"
)
"""What is compared, unless a column has one of the plainer names in `ARM`."""
CONTROL = _set("control baseline")

REWARD = _set("reward outcome payoff")
EVENT = _set(
    "click clicked conversion converted convert success purchase purchased bought order signup "
    "install opened win won retention retained subscribed"
)
AMOUNT = _set("value revenue profit sale earning return close")
RATE = _set("rate ratio ctr cvr cpc cpm cpa roas per percent pct share mean average avg")
TRIALS = _set(
    "trial impression impr visitor visit session user view pageview exposure exposed shown sent "
    "attempt pull sample n"
)
QUANTITY = (REWARD | EVENT | AMOUNT | RATE | TRIALS) | _set(
    "price score latency duration spend cost volume count quantity age temp temperature"
)
"""Columns that are named for different quantities are not arms of one bandit."""
NOT_OBSERVED = _set("past previous prev prior pre expected predicted cumulative cum")

PROPENSITY = _set("propensity pscore")
CHANCE = _set("probability prob p")
OF_THE_DRAW = ARM | _set("assignment selection logging logged behavior behaviour policy of")

UNIT = _set("user customer visitor client session request transaction device run seed")
"""Who or what a row is about, which is never its arm."""
ID = _set("id uuid guid key code number no zip sku index idx").union(f"{of}id" for of in UNIT)
NOTE = _set("note comment remark description")
RANK = _set("rank ranking")
TOTAL = _set("total subtotal sum mean average avg overall")
DERIVED = TOTAL | _set("diff difference delta lift uplift spread median max min best winner")
FLAG = _set("is has")

_SUFFIXES = _set("id name label code number no utc local s sec second ms us ns usd eur")
_KNOWN = TIME | ARM | SUBJECT | QUANTITY | UNIT | ID | NOTE | RANK | DERIVED | _SUFFIXES


def words_of(name: str) -> tuple[str, ...]:
    """`uniqueClicks (7d)` has the words "unique" and "click"."""
    bare = re.sub(r"(?<=\S)\s*[(\[].*", "", name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)
    return tuple(map(_singular, re.findall(r"[^\W\d_]+|\d+", spaced.casefold())))


def stem_of(words: tuple[str, ...]) -> tuple[str, ...]:
    """The words up to the one that says what the column is: `item_id` is an item."""
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words = words[:-1]
    return words


def without(name: str, vocabulary: frozenset[str]) -> str:
    """`Control_clicks` without the quantities is "Control"."""
    pieces = re.split(r"([\W_]+|(?<=[a-z])(?=[A-Z]))", name)
    kept = (piece for piece in pieces if _singular(piece.casefold()) not in vocabulary)
    return "".join(kept).strip(" _.-:()[]")


def _singular(word: str) -> str:
    forms = (word, word.removesuffix("s"), word.removesuffix("es"))
    return next((form for form in forms if form in _KNOWN), word)
