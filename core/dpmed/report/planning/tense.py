"""A report's methods, which are in the past tense, as a plan says them. A test fails on any verb that is not known."""

import re

# Each past tense with its plain form. A word that is also a participle is told from that by its neighbours.
VERBS = {
    "was": "be", "were": "be", "had": "have", "took": "take", "came": "come", "went": "go", "said": "say",
    "stood": "stand", "lay": "lie", "followed": "follow", "preferred": "prefer", "piled": "pile", "turned": "turn",
    "informed": "inform", "depended": "depend", "counted": "count", "reached": "reach", "gained": "gain",
    "allowed": "allow", "entered": "enter", "(?<=predictor )held": "hold", "(?<=that )fitted": "fit",
    "(?<=who )left": "leave", "(?<=events )made": "make", "(?<=analysis )used": "use", "(?<=or )lost": "lose",
    "(?<=who )joined": "join", "did not": "not",
}  # fmt: skip
_IRREGULAR = {"was": ("is", "is"), "were": ("are", "are"), "had": ("has", "have"), "went": ("goes", "go")}
_IRREGULAR |= {"reached": ("reaches", "reach"), "did not": ("does not", "do not")}
_OPENERS = "where|when|if|that|which|whose|who|as|until|or(?= lost)"
_WORD = re.compile(
    rf"(?P<boundary>[,;:.])|\b(?P<opener>{_OPENERS})\b|\b(?P<could>could(?: not)?)\b"
    rf"|(?<!\bbe )(?<!\bis )(?<!\bare )(?<!\bbeen )(?<!\bwas )(?<!\bwere )\b(?P<also>(?:also|all) )?"
    rf"(?:{'|'.join(f'(?P<verb{at}>{past})' for at, past in enumerate(VERBS))})\b(?P<adverb> (?:also|not)\b)?",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"(?:\b(?:people|those|they|degrees of freedom)|[^'s]s)(?: that| who| which)? $", re.IGNORECASE)


def in_future(text: str) -> str:
    """A main verb takes "will", and the first verb of a subordinate clause goes into the present."""
    subordinate = False

    def changed(found: re.Match[str]) -> str:
        nonlocal subordinate
        was_subordinate, subordinate = subordinate, bool(found["opener"])
        if found["boundary"] or found["opener"]:
            return found[0]
        if found["could"]:
            return "cannot" if found["could"].endswith("not") else "can"
        past, plain = next((found[f"verb{at}"], each) for at, each in enumerate(VERBS.values()) if found[f"verb{at}"])
        before, after = found["also"] or "", found["adverb"] or ""
        if not was_subordinate:
            return f"will{after} {before}{plain}"
        is_plural = bool(_PLURAL.search(text[: found.start()]))
        return before + _IRREGULAR.get(past, (f"{plain}s", plain))[is_plural] + after

    return _WORD.sub(changed, text)
