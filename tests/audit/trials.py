"""A target trial, whose two arms count the same people."""

from analyses import Analysis, Choices, Row, complete, distinct, keys
from descriptive import model_terms
from follow_up import CANCER, DEATH, outcome
from meanings import Count, Share, Summary, at_least
from people import NEVER
from variables import Variable

GRACE = 30
DRUG = Variable("drug_codes", ("start",), declaration="codes drug_codes = atc[L02X]")
STARTED = ~at_least("start", GRACE + 1)
NEVER_STARTED = at_least("start", NEVER)


def at_risk(arm: str, day: int) -> Count:
    followed = at_least("stop", day)
    if arm == "untreated":
        return followed & at_least("start", day)
    return followed & STARTED if day > GRACE else followed


def adheres(arm: str) -> Count:
    return NEVER_STARTED if arm == "untreated" else STARTED | ~at_least("stop", GRACE + 1)


def events(arm: str, day: int) -> Count:
    # Within the grace period, no treated clone has deviated yet.
    by_then = CANCER & ~at_least("stop", day + 1)
    return by_then if arm == "treated" and day <= GRACE else by_then & adheres(arm)


def trial(choices: Choices, has_subgroups: bool = False) -> Analysis:
    by = choices.by
    variables = distinct(choices.condition if has_subgroups else by, choices.number)

    def balance(rows: Count, key: str) -> Row:
        sides = {"exposed_before": "treated", "unexposed_before": "untreated"}
        groups = {column: rows & at_risk(arm, GRACE + 1) for column, arm in sides.items()}
        if key == choices.number.key:
            return {column: Summary("mean", key, group) for column, group in groups.items()}
        holders = model_terms(variables)[key]
        return {column: Share(group & holders, group) for column, group in groups.items()}

    def read(rows: Count, table: str, key: str) -> Row:
        rows, values = complete(rows, variables)
        arm, _, time = key.partition(" / ")
        if table == "":
            return values | {"events": rows & CANCER, "started": rows & STARTED}
        if table == "balance":
            return balance(rows, key)
        if table == "interaction":
            return {}
        if table == "arms":
            kept = rows & adheres(arm)
            competing = {"competing": kept & DEATH} if choices.death_competes else {}
            deviated = rows & ~adheres(arm)
            return {"n": rows, "events": kept & CANCER, "deviated": deviated} | competing
        day = GRACE + 1 if time == "end of grace" else int(time.split()[0].replace(",", ""))
        if table == "subgroups":
            rows &= by.groups()[arm.partition("=")[2]]
            arms = ["untreated", "treated"]
            return {"n": rows} | {f"events_{arm}": rows & events(arm, day) for arm in arms}
        followed = rows & at_risk(arm, day) if day else rows
        if table in ("at_risk", "weights"):
            return {"n": followed}
        if table == "risk":
            return {"at_risk": followed, "events": rows & events(arm, day)}
        return {"basis": rows & events(arm, day)}

    # At the first time, the arms differ only by the few events of those who have started.
    times = f"at: {GRACE} days, {max(60, choices.last_day // 3)} days"
    settings = f"treatment: drug_codes  grace: {GRACE} days  outcome: cancer  {times}"
    settings += f"  adjust: {keys(variables)}  resamples: 40"
    settings += f"  subgroups: {by.key}" if has_subgroups else ""
    return Analysis(
        "trial",
        settings,
        distinct(DRUG, by, *variables),
        read,
        "risk",
        ("n",),
        kind="subgroups" if has_subgroups else "",
        **outcome(choices),
    )


def trial_subgroups(choices: Choices) -> Analysis:
    return trial(choices, has_subgroups=True)
