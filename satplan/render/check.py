"""The report of `check` as text."""

from satplan.commands.check import Decision, Verdict


def describe(verdict: Verdict) -> list[str]:
    headline = {
        Decision.CHECKED: "Checked: the certificate proves its claim.",
        Decision.REJECTED: f"Rejected: {verdict.reason}.",
        Decision.UNKNOWN: f"Unknown: {verdict.reason}.",
    }[verdict.verdict]
    lines = [headline]
    if verdict.claim:
        lines.append(f"Claim: {verdict.claim}.")
    if verdict.proof:
        lines.append(f"Proof: {verdict.proof}.")
    if verdict.conditions:
        lines.append("Verified:")
        lines += [f"  {each.description}: {each.count:,}" for each in verdict.conditions]
    if verdict.verdict is Decision.CHECKED:
        lines += ["Trusted:", *(f"  {part}" for part in verdict.trusted)]
    return lines
