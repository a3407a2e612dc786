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
INDEX = _set("index idx row id obs observation")

ACTION = _set("action decision choice chosen")
ARM = ACTION | _set("arm variant variation treatment treated option variable")
SUBJECT = _set(
    "group bucket condition version campaign ad creative banner item product symbol ticker "
    "strategy policy model series page offer headline"
)
"""What is compared, unless a column has one of the plainer names in `ARM`."""
CONTROL = _set("control baseline")

REWARD = _set("reward outcome payoff")
EVENT = _set(
    "click clicked conversion converted convert success purchase purchased bought order signup "
    "install opened win won retention retained subscribed"
)
AMOUNT = _set("value revenue profit sale earning return close")
RATE = _set("rate ratio ctr cvr cpc cpm cpa roas per percent pct mean average avg")
TRIALS = _set(
    "trial impression impr visitor visit session user view pageview exposure exposed shown sent "
    "attempt pull sample recipient participant"
)
FAILURE = _set("failure fail failed miss")
"""Trials that gave no event, which some files count in place of all the trials."""
SUMMED = _set("revenue profit sale earning spend cost total sum")
"""Amounts that add up over trials, unlike a price or a latency."""
MEASURED = (REWARD | EVENT | AMOUNT | RATE) | _set(
    "price score latency duration spend cost volume quantity age temp temperature propensity"
)
QUANTITY = MEASURED | TRIALS
"""Columns that are named for different quantities are not arms of one bandit."""
COST = _set(
    "latency ms delay duration lag wait error err failure fault crash defect timeout cost spend "
    "loss churn churned bounce bounced unsubscribe unsubscribed complaint refund cpa cpc"
)
"""Quantities of which less is usually better."""
NOT_OBSERVED = _set("past previous prev prior pre expected predicted cumulative cum")

PROPENSITY = _set("propensity pscore")
CHANCE = _set("probability prob p")
OF_THE_DRAW = (CHANCE | ARM) | _set(
    "assignment sampling selection logging logged behavior policy of score"
)

UNIT = _set("user customer visitor client session request transaction run seed")
"""Who or what a row is about, which is never its arm."""
UNIT_ID = frozenset(f"{unit}id" for unit in UNIT) | {"uid"}
ID = (UNIT_ID | {f"{thing}id" for thing in SUBJECT | EVENT | {"row", "event", "store"}}) | _set(
    "id identifier uuid guid key code number no zip sku idx serial invoice"
)
NOTE = _set("note comment remark description")
RANK = _set("rank ranking")
TOTAL = _set("total subtotal sum overall all")
DERIVED = TOTAL | _set("mean average avg median max min best winner diff difference delta lift")
GREEK = _set("alpha beta gamma")
"""Beside these, `delta` is an arm."""
FLAG = _set("is has")

_CAMEL_HUMP = r"(?<=[a-z])(?=[A-Z])"
_SUFFIXES = _set("id name label code number no utc local s sec second ms us ns usd eur")
_KNOWN = (
    COST | FAILURE | TIME | ARM | SUBJECT | QUANTITY | UNIT | ID | NOTE | RANK | DERIVED | _SUFFIXES
)


def pieces_of(name: str) -> list[str]:
    """The words of a name as they are written, in snake_case, in camelCase or with spaces."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(_CAMEL_HUMP, " ", name))


def words_of(name: str) -> tuple[str, ...]:
    """`uniqueClicks (7d)` has the words "unique" and "click"."""
    without_units = re.sub(r"(?<=\S)\s*[(\[].*", "", name)
    return tuple(_singular(piece.casefold()) for piece in pieces_of(without_units))


def suggests_cost(name: str) -> bool:
    return not COST.isdisjoint(_singular(piece.casefold()) for piece in pieces_of(name))


def stem_of(words: tuple[str, ...]) -> tuple[str, ...]:
    """The words up to the one that says what the column is: `item_id` is an item."""
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words = words[:-1]
    return words


def without(name: str, pieces: set[str]) -> str:
    """`Clicks (new page)` without "Clicks" is "new page"."""
    words_and_marks = re.split(rf"([\W_]+|{_CAMEL_HUMP})", name)
    return "".join(each for each in words_and_marks if each not in pieces).strip(" _.-:()[]")


def _singular(word: str) -> str:
    forms = (word, word.removesuffix("s"), word.removesuffix("es"))
    return next((form for form in forms if form in _KNOWN), word)
