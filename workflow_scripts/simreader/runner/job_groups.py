"""Put short jobs into groups, each of which waits in a cluster's queue only once.

The members of a group run one after another. So it asks for one core, for the memory of its largest
member, and for the time of all of them.
"""

from collections import Counter
from dataclasses import dataclass

from simreader.planning.plan import Job, Plan

_LONGEST_MEMBER_MINUTES = 20
_LONGEST_GROUP_MINUTES = 180


@dataclass
class JobGroup:
    """A group has a name, and asks for this many minutes at its first attempt."""

    name: str
    minutes: int = 0


def groups_of_short_jobs(plan: Plan, longest_minutes: int | None) -> dict[str, JobGroup]:
    """Return the group of each job that has one, by the job's id.

    A group must not wait for a job that waits for one of its members. So a job's *round* is later
    than that of every need outside its family, and a group holds one family's jobs of one round.
    """
    group_limit = min(_LONGEST_GROUP_MINUTES, longest_minutes or _LONGEST_GROUP_MINUTES)
    family_of: dict[str, str | None] = {}
    round_of: dict[str, int] = {}
    open_groups: dict[tuple[str, int], JobGroup] = {}
    groups_in_family = Counter[str]()
    groups = {}
    for job in plan.jobs.values():
        minutes = job.cost.minutes_to_request(threads=1, on_gpu=False)
        is_short = minutes <= min(_LONGEST_MEMBER_MINUTES, group_limit)
        family = _family_of(job) if is_short else None
        family_of[job.id] = family
        round_of[job.id] = 0
        for need in job.needs:
            can_share_a_group = family is not None and family_of[need] == family
            earliest_round = round_of[need] if can_share_a_group else round_of[need] + 1
            round_of[job.id] = max(round_of[job.id], earliest_round)
        if family is None:
            continue

        group = open_groups.get((family, round_of[job.id]))
        if group is None or group.minutes + minutes > group_limit:
            groups_in_family[family] += 1
            group = JobGroup(name=f"{family}-{groups_in_family[family]}")
            open_groups[family, round_of[job.id]] = group
        group.minutes += minutes
        groups[job.id] = group
    return groups


def _family_of(job: Job) -> str | None:
    """Return the name of the jobs with which this one may share a group, if there are any."""
    if job.step in ("text", "corpus"):
        return "preparation"
    if job.folder:
        return None
    if job.step in ("scorecard", "report"):
        return "report"
    # A failed job fails its group, and must not hold up another experiment's results.
    experiment = job.name.partition(".")[0]
    return f"results-{experiment}"
