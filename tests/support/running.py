"""Running strategies and transformations without a portfolio or a problem."""

from dataclasses import replace

import numpy as np

from satplan.transforms import Transformed
from satplan.transforms.monitors import forbid, require
from satplan.transforms.strips import to_strips


def run_alone(strategy, job, engine="sat"):
    """Until the strategy ends or the question is settled."""
    if not job.gap.is_settled:
        for _ in strategy(replace(job, engine=engine)):
            if job.gap.is_settled:
                break
    return job.gap


def narrow(task, required, forbidden):
    names = np.array(list(task.action_names))
    monitored = require(Transformed.of(task), {name: names == name for name in required})
    return forbid(monitored, np.isin(names, forbidden)).task


def strips_of(job):
    return to_strips(job.task, job.structure, job.question.weights(job.task))
