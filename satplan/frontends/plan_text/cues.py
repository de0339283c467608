"""What the prose of a reply says about the lists in it, and whether it says that there is none."""

import re
from enum import Enum, auto


class Cue(Enum):
    """What a heading makes of the list under it."""

    FINAL = auto()
    PLAN = auto()
    PART = auto()
    """It goes on with the list before."""
    ASIDE = auto()
    """It explains or checks the list before."""
    EXAMPLE = auto()
    UNCLEAR = auto()


ANNOUNCED = (Cue.FINAL, Cue.PLAN)
_WHOLE = r"(plan|answer|solution|sequence)"
_BETTER = (
    r"(final|correct(ed)?|revised|updated|complete|full|whole|entire|new|better|optimal|optimi.ed"
    r"|shorter|simpler|simplified|efficient|overall|actual|valid|fixed|improved|modified|right)"
)
_AGAIN = (
    r"\b(try (\w+ )?again|start(ing)? (over|again|afresh)|(second|third|new|another) (attempt|try)"
    r"|try an?(other| different)|(me|us|let's) (correct|revise|fix|redo|rethink|re-?plan))\b"
)
_CUES = [  # the first that matches counts
    (Cue.EXAMPLE, r"^((in|for|from) )?(the|your) (given )?example\b(?!.*\b(my|our|here)\b)"),
    (Cue.EXAMPLE, r"^example\b[^,]*+$"),
    (Cue.EXAMPLE, rf"^for comparison|\b(an?|this) (wrong|incorrect|invalid|naive) {_WHOLE}"),
    (Cue.EXAMPLE, r"\bfollowing\b.*(not work|n't work|fails?|is (wrong|invalid|not valid))\W*+$"),
    (Cue.EXAMPLE, r"(\b(should|must|do) not|\bdon't|\bavoid)( \w+)?\W*+$"),
    (Cue.UNCLEAR, r"\b(from step|rest of|if|assuming|closest|partial|option \w)\b"),
    (Cue.FINAL, rf"{_AGAIN}|\bhere( is|'s) (the|an?|my) (more )?{_BETTER} |{_BETTER} {_WHOLE} is"),
    (Cue.UNCLEAR, r"\b(alternative(ly)?|another)\b|^or\b"),
    (
        Cue.ASIDE,
        r"\b(expla|verif|validat|check|confirm|simulat|justif|trac(e|ing)\b|break ?down|works\b"
        r"|why\b|how (it|this|the|each)|walk.?through|what each|^notes?\W*+$|^reasoning)"
        rf"|^(this|these|the above) (?!.*\b({_WHOLE}|following)\W*+$)"
        rf"|^th(e|is) {_WHOLE} (?!is\b|would|should|becomes|to |in |for )\w",
    ),
    (Cue.FINAL, rf"\b{_BETTER} (\w+ )?({_WHOLE}|list|version|one)\b|\[plan\]|all together"),
    (
        Cue.FINAL,
        r"\b(corrected|revised|updated)( steps| actions|\W*+$)|^(becomes|final|fixed)\W*+$",
    ),
    (Cue.UNCLEAR, r"\b(add|insert|replace|instead|should be(?<!plan should be))\b"),
    (Cue.PART, r"\b(phase|part|stage|subgoal) \w\b|\b(second|third|next|remaining|continu\w+)\b"),
    (Cue.UNCLEAR, rf"(^for|{_WHOLE} (for|to)) (?!(\w+ ){{0,3}}(problem|goal|task))"),
    (Cue.PLAN, rf"\b({_WHOLE}|summary|pddl)\b|\bthe (steps|actions) are|^(steps|actions)\W*+$"),
    (Cue.PART, r"^(and|then|now|finally|lastly|after(wards)?)\b"),
]
_PATTERNS = [(cue, re.compile(pattern)) for cue, pattern in _CUES]
STARTS_AGAIN = re.compile(_AGAIN, re.IGNORECASE)
RETRACTION = re.compile(
    r"(?i)\b(wait[,.!]|oops|wrong|incorrect|mistake|error|invalid|fails|correction|actually,"
    r"|(not|n't) (work|valid|correct|right|optimal|achieve|reach|satisfy))|n't (work|achieve)"
    r"|\bnot possible(?! to)"
)
OBJECTION = re.compile(rf"{RETRACTION.pattern}|\b(but|however|instead)\b")
HESITATION = re.compile(
    r"(?i)\?|\b(or|but|however|hmm+|no[,.]|instead|maybe|perhaps|could|would|better|attempt"
    r"|draft|try|plan|solution|answer|approach|version|fix|cannot|can't|don't|do not)(?!\w)"
)
"""Between two steps, it leaves open whether they are of one list."""
REJECTION = re.compile(
    r"(?i)\b((not |n't |im)possible(?! (to|before|until))|not (valid|applicable|allowed)|invalid"
    r"|(cannot|can't) (be (done|performed|applied)|do th)|fails|skip|repeat|twice|\d+ times"
    r"|wrong|incorrect)\b"
)
"""Beside a step, it leaves open whether, or how often, the step is taken."""
HYPOTHESIS = re.compile(
    r"(?i)n't\b|\b(not|no|never|cannot|if|would|could|might|without|unnecessary|alternative\w*)\b"
)
AMENDMENT = re.compile(r"(?i)\b(should|must|replace\w*|add|insert|forgot|missing|also need)\b")
EDIT = re.compile(
    r"(?i)^(\w+, )?(repeat|skip|omit|swap|remove|replace) (\w+ ){0,2}(step|action|this|these)"
    r"|^correction\b|\bstep \d+ (should|must) |\binstead of step"
)
"""After a list, it changes the list."""
SEQUEL = re.compile(r"(?i)\W*+(and|then|next|finally|lastly|also|after that|afterwards)\b")
REFUSAL = re.compile(r"(?i)\b(sorry|unable|cannot|can't|could not|couldn't)\b")
STATE = re.compile(r"(?i)\b(state|goal|(pre|post)?condition|effect|fact|init|result|hold|true)")
CLOSING = re.compile(
    r"(?i)\W*+(the )?(goal( state)?( is| has been)? (achieved|reached|satisfied|met)"
    r"|(?<!\()done(\W*+$|[.!] (the )?goal)|(final|initial) state|verif|conclusion"
    r"|no (more|further) (action|step)|end of (the )?plan)"
)
"""A line of a list that is known to be no step."""
STATEMENT = re.compile(
    r"(?i)^(this|these|that|note|here|there|total|i hope|let me know)\b|^[\w ]{1,25}: "
    r"|^[^,(]*\b(is|are|was|were|has|have|becomes?|holds|remains?|will be)\b"
)

_NOUN = r"(plan|solution|sequence of (\w+ )?(actions|moves|steps))s?"
_NO = rf"no ((valid|feasible|possible|legal|such|pddl) )*{_NOUN}"
_GOAL = r"(th(e|is|at)|your) (\w+ ){0,2}?(goal( state| condition)?|problem|task|puzzle|instance)s?"
_REACH = r"(achiev|reach|satisf|solv|accomplish|attain|fulfil)\w+"
_MAKE = r"(find|found|creat|construct|generat|form|devis|produc|provid)\w*"
_NEVER = r"(does not|doesn't|cannot|can't)"
_DENIALS = [
    rf"(there (is|are|exists?|can be|(seems|appears) to be)|there's) {_NO}",
    rf"{_NO} (exists?|(is )?(possible|feasible)|can (exist|be {_MAKE})|(can |will )?{_REACH})",
    rf"(a|the) (valid )?{_NOUN} ({_NEVER} (exist|be {_MAKE})|is (im|not )possible)",
    rf"there (does not exist|is not|isn't) an?y? (valid )?{_NOUN}",
    rf"{_GOAL} (has {_NO}|(cannot|can't|can never) be {_REACH})",
    rf"{_GOAL} (is|are|(seems|appears)( to be)?) (therefore |thus |\w+ly )?"
    rf"((un|not )(solv|reach|achiev)able|infeasible|impossible( to {_REACH})?)",
    rf"(it|there)( is|'s) (impossible|not possible|no way) to "
    rf"({_REACH} {_GOAL}|{_MAKE} a (valid )?plan)",
    rf"(?<![^:] )({_NO}|((it|this) is )?unsolvable|impossible|infeasible)",
]
_SCOPE = (  # it must speak of the whole question; any other may narrow the claim
    r"( (?!because|since)[\w'-]++){0,20}? (goals?|problem|task|target|domain|constraints|rules"
    r"|conditions|actions|state|given|stated|provided|exists)( (?!because|since)[\w'-]++){0,8}?"
)
_NO_PLAN = re.compile(
    r"(^|[,:;] |\b(that|so|therefore|thus|hence|and|because|means|appears|seems|believe|think) )"
    rf"({'|'.join(_DENIALS)})({_SCOPE})?"
    r"($|[:;]|,? (because|since|as|given|due to|so|and (so|there|no|the))\b| ?[-(\u2013\u2014])"
)
_MAY_DENY = re.compile(r"(?i)\bno[ _-]|not\b|n['\u2019]t|never|\bun\w+able|impossible|infeasible")
_UNSURE = re.compile(
    r"\b(if|unless|whether|otherwise|suppose|assum\w+|maybe|perhaps|might|may|would"  # hedged
    r"|possibly|probably|nearly|seemingly|n't (mean|say|prove|think|believe)"
    r"|(not|n't|cannot) (\w+ ){0,2}?(sure|certain|true|mean|say|prove|think|believe|claim|conclude)"
    r"|first|initially|current|yet|until|before|while|when|where|sub-?goal"  # for now
    r"|without|only|directly|alone|(this|that) (way|approach|plan|order)"  # of some plans
    r"|different|(an)?other|besides|except|avoid\w*"
    r"|fewer|shorter|cheaper|faster|quicker|less|length|than|at most|exactly"  # within a bound
    r"|(\d++|one|two|three|four|five|six|seven|eight|nine|ten|single) (step|action|move)s?)\b"
    r"|^(with|within|for|in|under|using) (?!conclusion|summary|short|fact|th)"
)
_NOTHING_TO_DO = re.compile(
    rf"(^|[,:;] |so )({_GOAL} (is |has )?already (been )?(satisfied|achieved|met|true|holds)"
    r"( in the initial state)?|the plan is empty|(the )?empty plan( suffices)?"
    r"|no (actions?|steps?|moves?|plan) (is |are )?(needed|required|necessary))$"
)


def cue_of(heading: str) -> Cue | None:
    sentence = (_sentences(heading[-300:]) or [""])[-1]
    return next((cue for cue, pattern in _PATTERNS if pattern.search(sentence)), None)


def says_no_plan(text: str) -> bool:
    """Unlike `I found no plan`, `no shorter plan exists` or `if so, there is no plan`."""
    for sentence in _sentences(text) if _MAY_DENY.search(text) else ():
        claim = _NO_PLAN.search(sentence)
        if claim and "?" not in sentence and not _UNSURE.search(sentence, 0, claim.end()):
            return True
    return False


def says_nothing_to_do(text: str) -> bool:
    return any(_NOTHING_TO_DO.search(s) and not _UNSURE.search(s) for s in _sentences(text))


def _sentences(text: str) -> list[str]:
    text = re.sub(r'["\u201c\u201d]|\[(no [^\[\]]*+)\]', r"\1", text.casefold().replace("_", " "))
    text = " ".join(text.replace("\u2019", "'").split())
    sentences = (each.strip(" .!()<>'*;#") for each in re.split(r"(?<=[.!?]) ", text))
    return list(filter(None, sentences))
