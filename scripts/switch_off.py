"""Checks the detector's tests: with any one signal or rule switched off, its test must fail.

    python -m scripts.switch_off [NAME...]

Each is switched off in a copy of the package. One in a kernel is compiled afresh, which takes up to half a minute.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent

# The file in localevents/detect, its text, the text that switches the rule off, and the start of the test's name.
RULES = {
    "activity": (
        "signals/cells.py",
        'surprise(cell["voices"] - 1, usual * feed["voices"])',
        "0.0",
        "a_crowd_that_says",
    ),
    "voronoi": ("signals/cells.py", "        if report:", "        if False:", "the_voronoi_signal"),
    "mood": ("signals/rhythm.py", "    return -math.log((2", "    return 0 * math.log((2", "the_mood_signal"),
    "words": ("candidates.py", "= 2.0, 6.5, 2.5", "= 2.0, 1e9, 2.5", "a_rare_word"),
    "concepts": ("candidates.py", "= 2.0, 6.5, 2.5", "= 2.0, 6.5, 1e9", "witnesses_who_share_no"),
    "placeholder": ("voices.py", "return lasting and", "return False and lasting and", "a_coordinate_that_everyday"),
    "copies": ("voices.py", "\nCOPY_WEIGHT = 0.4", "\nCOPY_WEIGHT = 1.0", "a_copy_counts"),
    "bots": ("voices.py", "POSTS_TO_JUDGE = 12.0", "POSTS_TO_JUDGE = 1e9", "an_account_that_keeps"),
    "quota": ("admission.py", "MOST_AN_HOUR = 240", "MOST_AN_HOUR = 1 << 30", "one_account_cannot_push"),
    "merging": ("tracking/clusters.py", "and alike and within", "and False", "two_events_that_turn_out"),
    "widening": ("tracking/clusters.py", "if outside >= max(", "if -1 >= max(", "two_events_that_turn_out"),
    "scattered": ("tracking/clusters.py", "if seen.scattered:", "if False:", "a_crowd_all_over_town"),
    "only talk": ("tracking/clusters.py", "if strong and _is_only_talk", "if False and _is_only_talk", "a_busy_city"),
    "march": ("tracking/matching.py", "== seen.category == MARCH", "== seen.category == -1", "a_busy_city"),
    "one scene": ("tracking/matching.py", "in ITS_SIGNS and", "in () and", "a_busy_city"),
    "bystanders": ("tracking/clusters.py", "without_bystanders(window, posts) if", "posts if", "a_passer_by"),
    "across town": ("tracking/matching.py", "kind in CONFINED and", "kind in () and", "a_second_hold_up"),
    "lulls": ("tracking/lulls.py", "LULL_S = 300.0", "LULL_S = 0.0", "a_throngs_repeated"),
    "screening": ("reports/inbox.py", "if not (in_area or", "if not (True or", "faraway_posts_are_read"),
    "following": (
        "tracking/register.py",
        "while start < end and self._open.by_slot",
        "while False",
        "following_adds",
    ),
    "watching": ("tracking/register.py", "watched[0] if watched else", "0 if False else", "a_watched_candidate"),
    "escalation": ("tracking/register.py", "return is_graver or", "return False and", "a_rise_in_severity"),
    "credibility": ("tracking/register.py", "THIN_PEOPLE = 2, 6", "THIN_PEOPLE = 999, 6", "nobody_witnesses"),
    "tags": ("tracking/tracked_event.py", "return voices.isdisjoint(self.tag_users)", "return False", "two_gatherings"),
    "throng": ("tracking/matching.py", "len(tracked.people) >= THRONG", "False", "nothing_can_be_told"),
    "inside": (
        "tracking/matching.py",
        "return gap <= tracked.reach_m and (alike",
        "return True or (alike",
        "a_fire_inside",
    ),
    "lateness": ("tracking/matching.py", "(seen.is_late and", "(False and", "a_backlog_a_day"),
    "reopening": (
        "tracking/life.py",
        '("ended", "strong evidence")',
        '("merged", "strong evidence")',
        "a_fire_that_flares",
    ),
    "old posts": ("tracking/clusters.py", '== "ended" and not', '== "" and not', "an_ended_event_stays"),
    "aftermath": ("tracking/life.py", "= 12 * HOUR_S, 48", "= 6 * HOUR_S, 48", "an_ended_event_is_remembered"),
    "newcomers": ("tracking/life.py", "(0 if is_brief else REGULARS_S)", "1e9", "one_accounts_hourly"),
    "second reason": ("hearing/town.py", "PLACED = 0.6", "PLACED = 0.0", "a_stranger_who_reports"),
    "locals": ("hearing/locals.py", "return standing.score *", "return 0 *", "a_local_author"),
    "threads": ("hearing/threads.py", "return parent.spots if", "return () if", "a_reply_or_a_quote"),
    "elsewhere": ("hearing/naming.py", "    if is_elsewhere:", "    if False:", "a_distant_place"),
    "kinds": ("reports/grouping.py", "return max(by_kind,", "return max(1.0, by_kind,", "two_kinds_in_one"),
    "places": ("reports/places.py", "return not is_near and", "return False and", "one_kind_in_two"),
    "fresh burst": ("reports/joining.py", "if not tracked.by_reports or burst", "if True or burst", "a_fresh_burst"),
    "arena": ("tracking/matching.py", "tracked.kind in IN_AN_ARENA", "False", "an_arenas_queue"),
    "travellers": ("tracking/clusters.py", 'category == "transport" and', "False and", "travellers_at"),
    "doubtful": ("tracking/clusters.py", "DOUBTFUL = 0.7", "DOUBTFUL = 0.0", "a_doubtful_cluster"),
    "publisher": ("tracking/clusters.py", "< ONE_COORDINATE_M", "< 0", "one_publishers"),
    "address": ("reports/grouping.py", "HEARSAY = 0.5", "HEARSAY = 9", "news_of_two_addresses"),
    "echo": ("reports/weighing.py", "report.fingerprint in told", "False", "reposts_of_one_witness"),
    "common name": ("reports/inbox.py", "math.log(0.03)", "-99", "strangers_who_agree"),
    "drill": ("reports/pretence.py", "= 0.9, 0.6", "= 0.9, 9", "an_announced_drill"),
    "joke": ("reports/pretence.py", "= 0.9, 0.6", "= 9, 0.6", "a_post_whose_answers"),
    "own affair": ("reports/joining.py", "return is_plain and not", "return False and not", "a_rescue_is_not_lost"),
    "going on": ("reports/joining.py", "if report.voice in tracked.people", "if False", "a_witness_who_goes_on"),
    "evidence": ("describing/assessment.py", "if evidence < max(", "if False and evidence < max(", "a_band_with"),
    "seconded": ("describing/assessment.py", "SECONDED = 2", "SECONDED = 0", "one_persons_word"),
    "fragment": ("describing/headline.py", " or _FRAGMENT.match(piece)", "", "a_title_quotes_no_clause"),
    "from afar": ("reports/places.py", "FROM_AFAR = 0.25", "FROM_AFAR = 1.0", "an_event_is_where_it_is_seen"),
    "harm": ("describing/assessment.py", "= 0.55, 0.8", "= 9, 0.8", "harm_makes"),
    "dry notice": ("describing/assessment.py", "ON_HARM = 1.5", "ON_HARM = 1.0", "an_authoritys_dry"),
    "harm in a crowd": ("describing/assessment.py", "= 0.55, 0.8", "= 0.55, 9", "a_death_at_a_concert"),
    "mourning": ("describing/assessment.py", 'if category == "protest" else', "if False else", "a_march_for_the"),
    "late harm": ("describing/description.py", " or len(tracked.voices) <= LARGE", "", "one_more_post"),
    "denials": ("describing/assessment.py", "DENIERS = 2", "DENIERS = 9", "two_denials"),
}


def is_noticed(file: str, text: str, replacement: str, test: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("localevents", "tests"):
            shutil.copytree(ROOT / name, Path(folder, name))
        for name in ("resources", "pyproject.toml"):
            Path(folder, name).symlink_to(ROOT / name)
        path = Path(folder, "localevents/detect", file)
        assert text in path.read_text(), f"{file} no longer has {text!r}"
        path.write_text(path.read_text().replace(text, replacement))
        command = [sys.executable, "-m", "pytest", "-x", "tests/detect", "-k", f"test_{test}"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        return result.returncode == 1 and ("AssertionError" in result.stdout or "unpack" in result.stdout)


if __name__ == "__main__":
    unnoticed = []
    for name in sys.argv[1:] or RULES:
        unnoticed += [] if is_noticed(*RULES[name]) else [name]
        print(f"{name}: {'NO TEST FAILS' if name in unnoticed else 'its test fails'}", flush=True)
    sys.exit(bool(unnoticed))
