def lengthen(task, plan, length, no_revisit):
    return None
