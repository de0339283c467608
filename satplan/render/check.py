"""The report of `check` as text."""

from satplan.commands.check import Decision, Verdict


def describe(verdict: Verdict) -> list[str]:
    is_checked = verdict.verdict is Decision.CHECKED
    reason = "the certificate proves its claim" if is_checked else verdict.reason
    lines = [f"{verdict.verdict.capitalize()}: {reason}."]
    if verdict.claim:
        lines.append(f"Claim: {verdict.claim}.")
    if verdict.proof:
        lines.append(f"Proof: {verdict.proof}.")
    if verdict.conditions:
        lines.append("Verified:")
        lines += [f"  {each.description}: {each.count:,}" for each in verdict.conditions]
    if is_checked:
        lines += ["Trusted:", *(f"  {part}" for part in verdict.trusted)]
    return lines
