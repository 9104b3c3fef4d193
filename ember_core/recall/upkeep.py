"""What ranking and the gate learn, away from the hooks."""

import math
import time

from ember_core.project.project import Project
from ember_core.recall.utility import EVENTS_AT_ONCE, learn_neglect, learn_uses


def learn(project: Project, deadline: float | None = None) -> dict[str, int]:
    """Bring one workspace's utility, regions and calibration up to date. What `deadline` cuts off is done later."""
    deadline = deadline or math.inf
    counts = {"events": 0, "regions": 0}
    while time.monotonic() < deadline:
        counts["events"] += (taken := learn_uses(project))
        if taken < EVENTS_AT_ONCE and learn_neglect(project) < EVENTS_AT_ONCE:
            break
    if project.embedder and time.monotonic() < deadline:
        from ember_core.recall.calibration import calibrate  # these two load numpy
        from ember_core.recall.regions import learn_regions

        calibrate(project)
        counts["regions"] = learn_regions(project, project.embedder.tag)
    return counts
